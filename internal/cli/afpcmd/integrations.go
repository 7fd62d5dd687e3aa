package afpcmd

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/ambit/ambit/feedback"
	"github.com/ambit/ambit/feedback/integrations"
)

func (a *afp) integrations() *cobra.Command {
	group := &cobra.Command{
		Use:     "integrations",
		Short:   "Teach an agent's harness to draft reports",
		Example: "  ambit afp integrations install claude-code --global",
	}
	group.AddCommand(&cobra.Command{
		Use:     "list",
		Short:   "List the harnesses, and where each can be installed",
		Example: "  ambit afp integrations list",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if a.asJSON {
				return a.JSON(integrations.All())
			}
			table := tabwriter.NewWriter(a.Out, 0, 0, 2, ' ', 0)
			for _, integration := range integrations.All() {
				fmt.Fprintf(table, "%s\t%s\n", integration.Name, places(integration))
			}
			return table.Flush()
		},
	}, a.install())
	return group
}

func places(integration integrations.Integration) string {
	var flags []string
	if integration.Global != "" {
		flags = append(flags, "--global (~/"+integration.Global+")")
	}
	if integration.Project != "" {
		flags = append(flags, "--project DIR (DIR/"+integration.Project+")")
	}
	return strings.Join(append(flags, "--out FILE"), " or ")
}

func (a *afp) install() *cobra.Command {
	var global, force bool
	var project, path string
	command := &cobra.Command{
		Use:   "install NAME",
		Short: "Write the instructions where a harness reads them",
		Example: `  ambit afp integrations install codex --global
  ambit afp integrations install cursor --project .
  ambit afp integrations install generic --out AFP.md`,
		Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			integration, err := integrations.Named(args[0])
			if err != nil {
				return err
			}
			switch {
			case global && integration.Global != "":
				home, err := os.UserHomeDir()
				if err != nil {
					return err
				}
				path = filepath.Join(home, integration.Global)
			case project != "" && integration.Project != "":
				path = filepath.Join(project, integration.Project)
			case path == "-":
				a.Printf("%s", integration.Text())
				return nil
			case path == "":
				return fmt.Errorf("%s needs %s", integration.Name, places(integration))
			}
			if err := integration.Install(path, force); err != nil {
				return suggestForce(err)
			}
			return a.ok(written{path}, "%s installed -> %s", integration.Name, path)
		},
	}
	command.Flags().BoolVar(&global, "global", false, "install for all of the user's projects")
	command.Flags().StringVar(&project, "project", "", "install for the project in this `folder`")
	command.Flags().StringVar(&path, "out", "", "write to this `file`, or - for standard output")
	command.Flags().BoolVar(&force, "force", false, "replace another text, and keep it as FILE.bak")
	command.MarkFlagsMutuallyExclusive("global", "project", "out")
	return command
}

// installed says where the integrations are, for the user and for --dir.
func (a *afp) installed() (findings []feedback.Finding) {
	home, _ := os.UserHomeDir() // without one, nothing is installed there
	for _, integration := range integrations.All() {
		for _, place := range [][2]string{{home, integration.Global}, {a.router.Dir, integration.Project}} {
			path := filepath.Join(place[0], place[1])
			if _, err := os.Stat(path); err == nil && place[0] != "" && place[1] != "" {
				findings = append(findings, feedback.Finding{Topic: integration.Name, Detail: "installed at " + path})
			}
		}
	}
	if findings == nil {
		findings = []feedback.Finding{{Topic: "integrations", Detail: "none installed; see 'ambit afp integrations list'"}}
	}
	return findings
}
