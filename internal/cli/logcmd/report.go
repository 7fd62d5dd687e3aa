package logcmd

import (
	"bufio"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/internal/cli/console"
	"github.com/ambit/ambit/internal/report"
	"github.com/ambit/ambit/internal/webpage"
)

type reporting struct {
	verify
	output string
}

// NewReport returns "ambit report".
func NewReport(c *console.Console) *cobra.Command {
	r := &reporting{Console: c}
	command := &cobra.Command{
		Use:   "report [FILE]",
		Short: "Write one offline HTML page about a log",
		Long: `Write one self-contained HTML page about this home's log, or about FILE: a timeline of decisions, the log's
integrity, the five dimensions, drift and the Authority Score.

A log that does not verify is still reported, under a warning, and the exit status is 1.`,
		Example: `  ambit report -o report.html
  ambit report --key did:aip:GUARD:… --checkpoint monday.checkpoint audit.jsonl > report.html`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error { return r.run(command.Context(), args) },
	}
	r.trust.addTo(command)
	command.Flags().StringVarP(&r.output, "output", "o", "", "write the page to this `file` (default standard output, or ambit-report.html on a terminal)")
	command.Flags().BoolVar(&r.asJSON, "json", false, "print what the page shows as JSON")
	command.MarkFlagsMutuallyExclusive("json", "output")
	return command
}

func (r *reporting) run(ctx context.Context, args []string) (err error) {
	log, release, err := r.open(ctx, args)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, release()) }()
	var verified audit.Report
	var fault error
	if len(args) == 0 {
		verified, fault = r.verifyHome(ctx) // later than the snapshot, so it covers all of it
	} else {
		verified, fault = r.verifyFile(ctx, args[0], bufio.NewReader(io.NewSectionReader(log, 0, log.Size())))
	}
	if _, usage := errors.AsType[*console.ExitError](fault); usage {
		return fault
	}
	built, err := report.Build(ctx, log, verified, fault)
	if err != nil || fault != nil && built.First.IsZero() {
		return errors.Join(fault, err)
	}
	return errors.Join(r.write(built), fault)
}

// open gives the log as it stands now, to be read more than once.
func (r *reporting) open(ctx context.Context, args []string) (log *io.SectionReader, release func() error, err error) {
	if len(args) > 0 {
		return r.openFile(args[0])
	}
	h, err := r.Home()
	if err != nil {
		return nil, nil, err
	}
	snapshot, err := audit.OpenSnapshot(ctx, h.Log())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, errNoLog(h)
	} else if err != nil {
		return nil, nil, err
	}
	return snapshot.Reader(), snapshot.Close, nil
}

// openFile keeps a pipe in a temporary file, since a log may be larger than memory.
func (r *reporting) openFile(path string) (log *io.SectionReader, release func() error, err error) {
	input, err := r.Open(path)
	if err != nil {
		return nil, nil, err
	}
	if file, ok := input.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return io.NewSectionReader(file, 0, info.Size()), file.Close, nil
		}
	}
	defer input.Close()
	kept, err := os.CreateTemp("", "ambit-log-*")
	if err != nil {
		return nil, nil, err
	}
	release = func() error { return errors.Join(kept.Close(), os.Remove(kept.Name())) }
	size, err := io.Copy(kept, input)
	if err != nil {
		return nil, nil, errors.Join(err, release())
	}
	return io.NewSectionReader(kept, 0, size), release, nil
}

func (r *reporting) write(built *report.Report) error {
	if r.asJSON {
		return r.JSON(built)
	}
	if r.output == "" && console.IsTerminal(r.Out) {
		r.output = "ambit-report.html"
	}
	if r.output == "" || r.output == "-" {
		return built.WriteHTML(r.Out)
	}
	if err := webpage.Save(r.output, built.WriteHTML); err != nil {
		return err
	}
	r.Notef("wrote %s; open it in a browser", r.output)
	return nil
}
