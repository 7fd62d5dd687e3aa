package logcmd

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/cli/console"
	"github.com/ambit/ambit/internal/home"
	"github.com/ambit/ambit/internal/strictjson"
)

// timeFlag is one end of a period.
type timeFlag struct {
	to        *time.Time
	withinDay time.Duration // where in its day a date falls
}

func (timeFlag) String() string { return "" }
func (timeFlag) Type() string   { return "time" }

func (f timeFlag) Set(text string) error {
	if at, err := time.Parse(time.RFC3339, text); err == nil {
		*f.to = at
	} else if day, err := time.Parse(time.DateOnly, text); err == nil {
		*f.to = day.Add(f.withinDay)
	} else if ago, err := time.ParseDuration(text); err == nil && ago >= 0 {
		*f.to = time.Now().Add(-ago)
	} else {
		return errors.New("want a time such as 2026-09-15T12:00:00Z, a UTC date such as 2026-09-15, or an age such as 90m")
	}
	return nil
}

func addPeriodFlags(command *cobra.Command, filter *audit.Filter) {
	command.Flags().Var(timeFlag{&filter.Since, 0}, "since", "from this time, UTC date or age, such as 24h")
	command.Flags().Var(timeFlag{&filter.Until, 24*time.Hour - 1}, "until", "up to and including this time, UTC date or age")
	command.PreRunE = func(*cobra.Command, []string) error {
		if !filter.Until.IsZero() && filter.Until.Before(filter.Since) {
			return console.Usagef("--until is before --since")
		}
		return nil
	}
}

// trustFlags are what a verifier brings along.
type trustFlags struct {
	key         string
	checkpoints []string
}

func (f *trustFlags) addTo(command *cobra.Command) {
	command.Flags().StringVar(&f.key, "key", "", "the `DID` to trust, or its first public key (default: this home's)")
	command.Flags().StringArrayVar(&f.checkpoints, "checkpoint", nil, "a checkpoint `file` received earlier; may be repeated")
}

// identity returns the identity to trust, and the home if it is that home's own.
func (f *trustFlags) identity(c *console.Console) (did.Record, *home.Home, error) {
	var own did.Record
	h, err := c.Home()
	if err == nil {
		own, err = h.Keys.Lookup(home.Guard)
	}
	if f.key == "" {
		if errors.Is(err, did.ErrNoIdentity) {
			err = fmt.Errorf("%s has no key, and so no log of its own; for another home's evidence, give its DID with --key", h.Dir)
		}
		return own, h, err
	}
	id := did.DID(f.key)
	if key := new(did.PublicKey); key.UnmarshalText([]byte(f.key)) == nil {
		id, _ = did.New(home.Guard, *key) // the agent type is a valid one
	}
	if id == own.DID {
		return own, h, nil
	}
	record, err := id.Record()
	if err != nil {
		return record, nil, console.Usagef("--key: %v", err)
	}
	return record, nil, nil
}

// readCheckpoints reads what "log checkpoint" prints, with or without --json.
func readCheckpoints(c *console.Console, paths ...string) (files [][]byte, err error) {
	files = make([][]byte, len(paths))
	for i, path := range paths {
		if files[i], err = c.Read(path); err != nil {
			return nil, err
		}
		if printed, err := strictjson.Parse(files[i]); err == nil {
			files[i] = []byte(printed.Get("note").Text())
		}
	}
	return files, nil
}
