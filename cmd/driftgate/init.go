package main

import (
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/urfave/cli/v2"

	"driftgate/gate/config"
	"driftgate/reporters"
)

//go:embed starter.yaml
var starterConfig []byte

func initCommand() *cli.Command {
	return &cli.Command{
		Name: "init", Usage: "write a commented starter config",
		Flags: []cli.Flag{textFlag("", "config", "write to `FILE` (default: "+config.DefaultName+")")},
		Action: func(c *cli.Context) error {
			path := configPath(c)
			file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
			if errors.Is(err, fs.ErrExist) {
				return fmt.Errorf("%s exists: edit it, or name another file with --config", path)
			} else if err != nil {
				return err
			}
			_, err = file.Write(starterConfig)
			if err := errors.Join(err, file.Close()); err != nil {
				return err
			}
			fmt.Fprintf(c.App.Writer, "Wrote %s. Set its target, export the key, and run `driftgate approve`.\n", reporters.Plain(path))
			return nil
		},
	}
}
