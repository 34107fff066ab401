#!/bin/bash
# Completion of thalweg's commands, options and choices. It asks the program for all of them.

# An option with a fixed set of values lists them when it refuses one: "must be a, b or c, not ...".
_thalweg_choices() {
    "$1" "$2" "$3" '?' 2>&1 | sed -En 's/.* must be ([a-z0-9-]+((, | or )[a-z0-9-]+)+)( \(.*also (.*)\))?, not .*/\1 \5/p' |
        sed -E 's/,| or / /g'
}

_thalweg() {
    local program=${COMP_WORDS[0]} command=${COMP_WORDS[1]} words=
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
    if [ "$COMP_CWORD" -eq 1 ]; then
        words=$("$program" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p')
    elif [[ $current == --* ]]; then
        words=$("$program" "$command" --help 2>/dev/null | sed -n 's/^  \(--[a-z0-9-]*\).*/\1/p')
    elif [[ $previous == --* ]] && "$program" "$command" --help 2>/dev/null | grep -q -- "^  $previous [^ ]"; then
        words=$(_thalweg_choices "$program" "$command" "$previous")
    fi
    # shellcheck disable=SC2207 # the words have no spaces, and zsh has no mapfile
    COMPREPLY=($(compgen -W "$words" -- "$current"))
}

complete -o default -F _thalweg thalweg
