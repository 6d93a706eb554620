# shellcheck shell=bash
# blocks_of LANGUAGE writes each such block of the manual to PAGE.LINE.LANGUAGE. Those that follow a comment with a
# file's name belong together, and have tests of their own.
blocks_of() {
    awk -v language="$1" '
        /^```/ {
            page = FILENAME; sub(/.*\//, "", page)
            to = $0 == "```" language && before !~ /^<!-- .* -->$/ ? page "." FNR "." language : ""
            next
        }
        to { print >to }
        NF { before = $0 }' "$SOURCE"/{README,CONTRIBUTING}.md "$SOURCE"/docs/*.md "$SOURCE"/docs/*/*.md
}
