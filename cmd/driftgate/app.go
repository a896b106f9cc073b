package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"driftgate/gate/config"
	"driftgate/gate/report"
	"driftgate/reporters"
)

const exitUsage = 2

// version is set by release builds.
var version string

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" {
		return cmp.Or(version, info.Main.Version, "dev")
	}
	return cmp.Or(version, "dev")
}

// commands is the one list of commands.
func commands() []*cli.Command {
	// Help sorts the headings by the alphabet.
	return slices.Concat(
		under("First steps", demoCommand(), initCommand(), modelsCommand()),
		under("Gate", approveCommand(), checkCommand(), statusCommand()),
		under("Investigate", compareCommand()),
		under("Investigate", traceCommand(), identifyCommand(), templateCommand(), referenceCommand()),
		under("Saved evidence", collectCommand(), judgeCommand(), reportCommand(), historyCommand()),
		under("Tools", mcpCommand(), completionCommand(), helpCommand()),
	)
}

func under(heading string, commands ...*cli.Command) []*cli.Command {
	for _, command := range commands {
		command.Category = heading
	}
	return commands
}

func helpCommand() *cli.Command {
	return &cli.Command{
		Name: "help", Usage: "show the commands, or the flags of one", ArgsUsage: "[COMMAND]",
		Action: func(c *cli.Context) error {
			app := newApp()
			app.Writer, app.ErrWriter = c.App.Writer, c.App.ErrWriter
			return app.Run(slices.Concat([]string{app.Name}, c.Args().Slice(), []string{"--help"}))
		},
	}
}

// outcome ends a command with a decision's exit code. Every other error is a usage error.
type outcome struct {
	decision report.Decision
	// cause is printed, unless the report has said it all.
	cause error
}

func (o outcome) Error() string { return string(o.decision) }

func notScored(cause error) error { return outcome{report.NotScored, cause} }

// run is the whole command, and the one place where results become exit codes.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) (code int) {
	complain := func(err error) {
		for line := range strings.Lines(err.Error()) {
			fmt.Fprintln(stderr, "driftgate:", reporters.Plain(strings.TrimSpace(line)))
		}
	}
	defer func() {
		// Left alone, a panic would exit 2 and pass for a usage error.
		if crash := recover(); crash != nil {
			complain(fmt.Errorf("crash: %v\nthis is a bug in driftgate; please report it with this text:\n%s", crash, debug.Stack()))
			code = report.NotScored.ExitCode()
		}
	}()
	unsetEmptyVariables()
	app := newApp()
	app.Reader, app.Writer, app.ErrWriter = stdin, stdout, stderr
	err := app.RunContext(ctx, args)
	if result, decided := errors.AsType[outcome](err); decided {
		if result.cause != nil {
			complain(result.cause)
		}
		return result.decision.ExitCode()
	}
	if err != nil {
		complain(errors.Join(err, disownEarlierResults(args)))
		return exitUsage
	}
	return 0
}

// unsetEmptyVariables keeps the empty inputs of a CI step from overriding defaults.
func unsetEmptyVariables() {
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); strings.HasPrefix(name, variablePrefix) && strings.TrimSpace(value) == "" {
			os.Unsetenv(name)
		}
	}
}

func newApp() *cli.App {
	app := &cli.App{
		Name:    "driftgate",
		Usage:   "gate CI on whether an LLM endpoint is still the approved backend, and bills honestly",
		Version: buildVersion(),
		Description: "Start with `driftgate demo`. Then `approve` an endpoint, commit the lock, and `check` it in CI.\n" +
			"Exit codes: 0 admitted, 1 rejected, 2 usage error, 3 not scored.",
		Flags:                     []cli.Flag{cli.HelpFlag},
		Commands:                  commands(),
		EnableBashCompletion:      true,
		DisableSliceFlagSeparator: true,
		HideHelpCommand:           true,
		Action:                    needsCommand,
		OnUsageError:              badFlag,
		ExitErrHandler:            func(*cli.Context, error) {},
	}
	harden(app.Commands)
	return app
}

// harden closes the ways in which the library would print help and exit 0, which a pipeline reads as a pass.
func harden(commands []*cli.Command) {
	for _, command := range commands {
		command.HideHelpCommand, command.OnUsageError = true, badFlag
		if command.Subcommands != nil {
			command.Action = needsCommand
			harden(command.Subcommands)
		} else if command.ArgsUsage == "" {
			command.Before = refuseArguments
		}
	}
}

func needsCommand(c *cli.Context) error {
	if c.Args().Present() {
		return fmt.Errorf("unknown command %.40q\nrun `%s --help` for the commands", c.Args().First(), c.Command.HelpName)
	}
	var names []string
	for _, command := range c.Command.VisibleCommands() {
		names = append(names, command.Name)
	}
	return fmt.Errorf("no command given\nuse one of: %s", strings.Join(names, ", "))
}

// refuseArguments does not quote the argument, which may be a key that lost its flag.
func refuseArguments(c *cli.Context) error {
	if c.Args().Present() {
		return badFlag(c, errors.New("unexpected argument: this command takes only flags, and a switch takes no value"), true)
	}
	return nil
}

func badFlag(c *cli.Context, err error, _ bool) error {
	if strings.HasSuffix(err.Error(), "not defined: -api-key") {
		return fmt.Errorf("there is no --api-key flag, as command lines end up in logs\nexport %s, or name another variable with --api-key-env", config.DefaultKeyVariable)
	}
	return fmt.Errorf("%w\nrun `%s --help` for the flags", err, c.Command.HelpName)
}
