# shellcheck shell=bash
# The manual's links, and that it leaves nothing out.

# As GitHub makes them from headings.
anchors_of() {
    sed -n 's/^##* //p' "$1" | tr '[:upper:]' '[:lower:]' | tr -cd 'a-z0-9 _\n-' | tr ' ' -
}

test_every_link_leads_somewhere() {
    local count=0
    for page in "$SOURCE"/{README,CONTRIBUTING}.md "$SOURCE"/docs/*.md; do
        while IFS='#' read -r file anchor; do
            local target=$page
            [[ -z $file ]] || target=$(dirname "$page")/$file
            [[ -e $target ]] || fail "$page links to $file"
            [[ -z $anchor ]] || grep -qxF -- "$anchor" <(anchors_of "$target") || fail "$page links to $file#$anchor"
            count=$((count + 1))
        done < <(grep -o '\]([^): ]*)' "$page" | sed 's/^..//; s/.$//')
    done
    ((count >= 50)) || fail "only $count links were found"
}

test_the_readme_lists_every_page() {
    for page in "$SOURCE"/docs/*.md; do
        has "$SOURCE/README.md" "(docs/${page##*/})"
    done
}

test_every_variable_is_in_the_manual() {
    cat "$SOURCE"/docs/*.md >all
    for variable in $(grep -rhoE '"ZONETICK_[A-Z_]+"' "$SOURCE/src" | tr -d '"' | sort -u); do
        has all "$variable"
    done
}
