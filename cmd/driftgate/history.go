package main

import "github.com/urfave/cli/v2"

func historyCommand() *cli.Command {
	return &cli.Command{Name: "history", Hidden: true, Action: needsCommand}
}
