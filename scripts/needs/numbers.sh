# shellcheck shell=bash
# The reader of check's JUnit XML.
test_needs+=('libxml2-utils:command -v xmllint')
