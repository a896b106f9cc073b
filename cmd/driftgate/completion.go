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
  for part in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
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
	zshCompletion = "autoload -U +X bashcompinit && bashcompinit\n" + bashCompletion
)

func completionCommand() *cli.Command {
	return &cli.Command{
		Name: "completion", Usage: "print a completion script for a shell", ArgsUsage: "bash|zsh|fish",
		Action: func(c *cli.Context) (err error) {
			var script string
			switch c.Args().First() {
			case "bash":
				script = bashCompletion
			case "zsh":
				script = zshCompletion
			case "fish":
				script, err = c.App.ToFishCompletion()
			default:
				err = errors.New("completion needs a shell: bash, zsh or fish")
			}
			fmt.Fprint(c.App.Writer, script)
			return err
		},
	}
}
