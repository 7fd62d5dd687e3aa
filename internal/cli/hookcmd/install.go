package hookcmd

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/ambit/ambit/guard/hook"
	"github.com/ambit/ambit/internal/cli/console"
	"github.com/ambit/ambit/internal/safetext"
)

// target is the flags that install and uninstall share.
type target struct {
	settings   string
	user, json bool
}

func (t *target) add(command *cobra.Command) {
	command.Flags().StringVar(&t.settings, "settings", "", "the settings `file` (default .claude/settings.json)")
	command.Flags().BoolVar(&t.user, "user", false, "use the user's settings, which hold in every project")
	command.Flags().BoolVar(&t.json, "json", false, "print JSON")
	command.MarkFlagsMutuallyExclusive("settings", "user")
}

func (t *target) path() (string, error) {
	if !t.user {
		return filepath.Abs(cmp.Or(t.settings, filepath.Join(".claude", "settings.json")))
	}
	user, err := os.UserHomeDir()
	if err != nil {
		return "", err
	}
	return filepath.Abs(filepath.Join(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(user, ".claude")), "settings.json"))
}

type installFlags struct {
	target
	contract, program string
	observe           bool
}

func newInstall(c *console.Console) *cobra.Command {
	var f installFlags
	command := &cobra.Command{
		Use:   "install",
		Short: "Add the hook to Claude Code's settings, with a starting contract for this folder",
		Example: `  ambit hook install
  ambit hook install --observe --settings .claude/settings.local.json`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if command.Flags().Changed("store") {
				return console.Usagef("a database URL does not belong in a settings file; set AMBIT_STORE where Claude Code runs")
			}
			installation, err := f.installation(c)
			if err != nil {
				return err
			}
			done, err := installation.Install(command.Context())
			if err != nil {
				return err
			}
			if f.json {
				return c.JSON(done)
			}
			say(c, done.ContractWritten, "Wrote a starting contract to", "Kept the contract in", done.Contract)
			say(c, done.SettingsChanged, "Installed the hook in", "The hook is already in", done.Settings)
			c.Printf("It holds from the next start of Claude Code. \"ambit log show\" lists its decisions.\n")
			return nil
		},
	}
	f.add(command)
	command.Flags().StringVar(&f.contract, "contract", "", "the contract `file`, written if there is none (default ambit.json beside the settings)")
	command.Flags().StringVar(&f.program, "command", "", "the ambit `program` that the host runs (default this one)")
	command.Flags().BoolVar(&f.observe, "observe", false, "log what the contract says of each call, but block nothing")
	return command
}

func (f *installFlags) installation(c *console.Console) (in hook.Installation, err error) {
	var errs [4]error
	in.Settings, errs[0] = f.path()
	in.Contract, errs[1] = filepath.Abs(cmp.Or(f.contract, filepath.Join(filepath.Dir(in.Settings), "ambit.json")))
	in.Project, errs[2] = os.Getwd()
	in.Program, errs[3] = findProgram(f.program)
	in.UserHome, _ = os.UserHomeDir() // with none, there is none to keep out
	if f.observe {
		in.Flags = append(in.Flags, "--observe")
	}
	// The host may not have this shell's environment.
	if home := cmp.Or(c.HomeFlag, os.Getenv("AMBIT_HOME")); home != "" {
		home, err = filepath.Abs(home)
		in.Flags = append(in.Flags, "--home", home)
	}
	return in, errors.Join(append(errs[:], err)...)
}

// findProgram keeps the name that the user ran, since a link outlives the version it points to.
func findProgram(name string) (string, error) {
	path, err := exec.LookPath(cmp.Or(name, os.Args[0]))
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

func newUninstall(c *console.Console) *cobra.Command {
	var t target
	command := &cobra.Command{
		Use:     "uninstall",
		Short:   "Take the hook out of Claude Code's settings; the contract and the log stay",
		Example: "  ambit hook uninstall",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			settings, err := t.path()
			if err != nil {
				return err
			}
			removed, err := hook.Uninstall(settings)
			if err != nil {
				return err
			}
			if t.json {
				return c.JSON(struct {
					Settings string `json:"settings"`
					Changed  bool   `json:"settingsChanged"`
				}{settings, removed})
			}
			say(c, removed, "Removed the hook from", "There is no hook in", settings)
			return nil
		},
	}
	t.add(command)
	return command
}

func say(c *console.Console, changed bool, ifChanged, otherwise, path string) {
	if !changed {
		ifChanged = otherwise
	}
	c.Printf("%s %s\n", ifChanged, safetext.Line(path))
}
