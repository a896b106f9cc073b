package main

import "github.com/urfave/cli/v2"

func mcpCommand() *cli.Command { return &cli.Command{Name: "mcp", Hidden: true, Action: needsCommand} }
