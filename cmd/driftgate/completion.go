package main

import (
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"
)

// The scripts ask the binary for candidates, so they never go out of date.
const (
	bashCompletion = `_driftgate() {
  local word=${COMP_WORDS[COMP_CWORD]} asked=() part
  for part in "${COMP_WORDS[@]:1:$((COMP_CWORD - 1))}"; do
    [[ $part == -* ]] && break
    asked+=("$part")
  done
  if [[ $word == -* ]]; then
    asked+=(-)
  elif ((${#asked[@]} < COMP_CWORD - 1)); then
    return
  fi
  COMPREPLY=($(compgen -W "$(SHELL=bash "$1" "${asked[@]}" --generate-bash-completion 2>/dev/null)" -- "$word"))
}
complete -o default -F _driftgate driftgate
`
	fishCompletion = `function __driftgate
    set -l words (commandline -opc)
    set -l asked
    for word in $words[2..]
        string match -q -- '-*' $word; and break
        set -a asked $word
    end
    if string match -q -- '-*' (commandline -ct)
        set -a asked -
    else if test (count $asked) -lt (count $words[2..])
        return
    end
    SHELL=fish $words[1] $asked --generate-bash-completion 2>/dev/null
end
complete -c driftgate -a '(__driftgate)'
`
	zshCompletion = "(( $+functions[compdef] )) || { autoload -U compinit && compinit; }\nautoload -U +X bashcompinit && bashcompinit\n" + bashCompletion
)

func completionCommand() *cli.Command {
	return &cli.Command{
		Name: "completion", Usage: "print a completion script for a shell", ArgsUsage: "bash|zsh|fish",
		BashComplete: func(c *cli.Context) { fmt.Fprintln(c.App.Writer, "bash\nzsh\nfish") },
		Action: func(c *cli.Context) error {
			script, known := map[string]string{"bash": bashCompletion, "zsh": zshCompletion, "fish": fishCompletion}[c.Args().First()]
			if !known {
				return errors.New("completion needs a shell: bash, zsh or fish")
			}
			fmt.Fprint(c.App.Writer, script)
			return nil
		},
	}
}
