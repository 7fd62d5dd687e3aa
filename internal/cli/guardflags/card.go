package guardflags

import (
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ambit/ambit/card"
	"github.com/ambit/ambit/drift"
	"github.com/ambit/ambit/guard"
	"github.com/ambit/ambit/internal/cli/console"
	"github.com/ambit/ambit/internal/home"
	"github.com/ambit/ambit/internal/safetext"
	"github.com/ambit/ambit/internal/tracefile"
)

// alignmentCard holds the agent to its card, and protects the card's file from it.
func alignmentCard(command *cobra.Command, c *console.Console) func(*home.Home, *guard.Config) error {
	name := command.Flags().String("card", "", "also hold the agent to the alignment card in this `file`, and leave an AP-Trace of each call")
	return func(h *home.Home, config *guard.Config) error {
		if !command.Flags().Changed("card") {
			return nil
		}
		declared, err := card.Load(*name)
		if err != nil {
			return err
		}
		path, err := filepath.Abs(*name)
		if err != nil {
			return err
		}
		history, err := tracefile.Recent(command.Context(), h.Log(), declared.ID)
		if err != nil {
			return err
		}
		watcher, err := guard.Alignment{
			Card: declared, History: history,
			OnDrift: func(alert *drift.Alert) { c.Notef("drift alert: %s", safetext.Line(alert.String())) },
			OnNudge: func(reasons []string) { c.Notef("nudge: %s", safetext.Line(strings.Join(reasons, " "))) },
		}.Watcher()
		if err != nil {
			return console.InFile(*name, err)
		}
		config.Watchers, config.Gate.Protect = append(config.Watchers, watcher), append(config.Gate.Protect, path)
		announceCard(c, declared, config.Observe)
		return nil
	}
}

func announceCard(c *console.Console, declared *card.Card, observing bool) {
	switch id := safetext.Line(declared.ID); {
	case declared.AutonomyMode != card.Enforce:
		c.Notef(`card %s only observes: its autonomy_mode is %q, so it blocks nothing; "enforce" would`, id, declared.AutonomyMode)
	case observing:
		c.Notef("card %s only observes, because of --observe", id)
	case declared.Expired(time.Now()):
		c.Notef("card %s has expired, so every call is denied", id)
	}
}
