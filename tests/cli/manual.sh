# shellcheck shell=bash
# The manual's links, and that it leaves nothing out.

pages=("$SOURCE"/docs/*.md "$SOURCE"/docs/*/*.md)

# As GitHub makes them from headings.
anchors_of() {
    sed -n 's/^##* //p' "$1" | tr '[:upper:]' '[:lower:]' | tr -cd 'a-z0-9 _\n-' | tr ' ' -
}

test_every_link_leads_somewhere() {
    local count=0
    for page in "$SOURCE"/{README,CONTRIBUTING,CHANGELOG}.md "${pages[@]}"; do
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
    for page in "${pages[@]}"; do
        has "$SOURCE/README.md" "(${page#"$SOURCE"/})"
    done
}

test_every_variable_is_in_the_manual() {
    cat "${pages[@]}" >all
    for variable in $(grep -rhoE '"ZONETICK_[A-Z_]+"' "$SOURCE/src" | tr -d '"' | sort -u); do
        has all "$variable"
    done
}

# A family that one sentence describes, such as the _NAMED forms, is left to that sentence.
test_every_macro_is_in_the_manual_with_its_arguments() {
    cat "${pages[@]}" >all
    grep -ohE '^#define ZTK_[A-Z_]+\(' "$SOURCE"/include/zonetick.h{,pp} "$SOURCE"/include/zonetick/*.h{,pp} | cut -d' ' -f2 |
        grep -vE '^ZTK_(I_|SITE_STYLE|(VK|CL)_(ZONE_|BEGIN|END)|(ALLOC|FREE|REALLOC_[A-Z]+)_NAMED|[A-Z_]*LOCK_[A-Z_]*DYNAMIC)' | sort -u >macros
    (($(wc -l <macros) > 80)) || fail 'the macros were not found'
    same "$(while read -r macro; do grep -qF "$macro" all || echo "$macro"; done <macros)" ''
}
