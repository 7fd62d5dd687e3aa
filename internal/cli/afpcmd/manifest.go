package afpcmd

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"

	"github.com/spf13/cobra"

	"github.com/ambit/ambit/feedback"
	"github.com/ambit/ambit/internal/cli/console"
	"github.com/ambit/ambit/internal/safetext"
)

func (a *afp) initialise() *cobra.Command {
	var subject string
	var sink feedback.Sink
	var force bool
	command := &cobra.Command{
		Use:     "init --subject URI --sink SINK",
		Short:   "Write the afp.json by which your tool asks for reports",
		Example: "  ambit afp init --subject pkg:npm/example-linter --sink github_issues --repo example/linter",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if sink.Repo != "" {
				sink.Type = cmp.Or(sink.Type, feedback.SinkGitHub)
			}
			path, err := feedback.NewManifest(subject, sink).Write(a.router.Dir, force)
			if err != nil {
				return suggestForce(err)
			}
			return a.ok(written{path}, "manifest written -> %s", path)
		},
	}
	flags := command.Flags()
	flags.StringVar(&subject, "subject", "", "the tool's `URI`, such as pkg:npm/NAME or mcp://github.com/OWNER/NAME")
	flags.StringVar((*string)(&sink.Type), "sink", "", "github_issues (the default with --repo), gitlab_issues, local or draft (the default without)")
	flags.StringVar(&sink.Repo, "repo", "", "the repository that takes the issues, as `OWNER/NAME`")
	flags.StringVar(&sink.Host, "host", "", "the `host` of a self-hosted GitLab or GitHub")
	flags.StringVar(&sink.Label, "label", "", "the issues' `label` (default "+feedback.DefaultLabel+")")
	flags.BoolVar(&force, "force", false, "replace a manifest that is there")
	return required(a.dirFlag(command), "subject")
}

func suggestForce(err error) error {
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%w; give --force to replace it", err)
	}
	return err
}

func (a *afp) validateManifest() *cobra.Command {
	return &cobra.Command{
		Use:     "validate-manifest FILE",
		Short:   "Check a manifest",
		Example: "  ambit afp validate-manifest afp.json",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			data, err := a.Read(args[0])
			if err != nil {
				return err
			}
			_, err = feedback.ParseManifest(data)
			return a.verdict(console.InFile(args[0], err), args[0], "manifest")
		},
	}
}

func (a *afp) doctor() *cobra.Command {
	return a.dirFlag(&cobra.Command{
		Use:     "doctor",
		Short:   "Check the manifest, the .afp folder, gh or glab, and the integrations",
		Example: "  ambit afp doctor --dir path/to/tool",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) (verdict error) {
			findings := append(a.router.Diagnose(), a.installed()...)
			for _, finding := range findings {
				label := "OK"
				if finding.Broken {
					label, verdict = "ERROR", console.Exit(console.StatusFailure)
				}
				if !a.asJSON {
					a.Printf("%s: %s: %s\n", label, finding.Topic, safetext.Lines(finding.Detail))
				}
			}
			if a.asJSON {
				return cmp.Or(a.JSON(findings), verdict)
			}
			return verdict
		},
	})
}
