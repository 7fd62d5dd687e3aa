package mcpguard

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ambit/ambit/internal/safetext"
	"github.com/ambit/ambit/internal/strictjson"
)

const (
	shownChanges = 20
	shownBytes   = 2000 // of each side of a change
	shownContext = 60   // bytes kept around the part that differs
)

// difference says in a line how two definitions of a tool differ.
func difference(before, after strictjson.Value) string {
	changes := differences("", before, after)
	if extra := len(changes) - shownChanges; extra > 0 {
		changes = append(changes[:shownChanges], fmt.Sprintf("and %d more changes, NOT SHOWN", extra))
	}
	return safetext.Line(strings.Join(changes, "; "))
}

func differences(path string, before, after strictjson.Value) (changes []string) {
	place := safetext.Shorten(strings.TrimPrefix(path, "."), 200)
	if place == "" {
		place = "the definition"
	}
	switch {
	case before.Raw() == after.Raw():
		return nil
	case before.Kind() == strictjson.Absent:
		return []string{fmt.Sprintf("%s is new: %s", place, clip(after.Raw()))}
	case after.Kind() == strictjson.Absent:
		return []string{fmt.Sprintf("%s is gone: it was %s", place, clip(before.Raw()))}
	case before.Kind() != strictjson.Object || after.Kind() != strictjson.Object:
		was, now := trimCommon(before.Raw(), after.Raw())
		return []string{fmt.Sprintf("%s was %s and is now %s", place, clip(was), clip(now))}
	}
	old, fresh := maps.Collect(before.Members()), maps.Collect(after.Members())
	names := slices.AppendSeq(slices.Collect(maps.Keys(old)), maps.Keys(fresh))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		changes = append(changes, differences(path+"."+name, old[name], fresh[name])...)
	}
	return changes
}

// trimCommon cuts the long start that two texts share, so that what differs is
// not pushed out of sight.
func trimCommon(a, b string) (string, string) {
	same := 0
	for same < len(a) && same < len(b) && a[same] == b[same] {
		same++
	}
	if same <= 3*shownContext {
		return a, b
	}
	for same -= shownContext; !utf8.RuneStart(a[same]); {
		same--
	}
	return "…" + a[same:], "…" + b[same:]
}

func clip(text string) string {
	if len(text) <= shownBytes {
		return text
	}
	return fmt.Sprintf("%s (%d more bytes NOT SHOWN)", safetext.Shorten(text, shownBytes), len(text)-shownBytes)
}
