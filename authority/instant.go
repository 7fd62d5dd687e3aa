package authority

import (
	"time"

	"github.com/ambit/ambit/internal/strictjson"
)

// Instant is a time in a protocol document: 2026-09-15T12:00:00.000Z.
type Instant struct{ time.Time }

// InstantOf cuts t to the protocol's milliseconds.
func InstantOf(t time.Time) Instant { return Instant{t.UTC().Truncate(time.Millisecond)} }

func (i Instant) String() string { return instantText(i.Time) }

// MarshalJSON writes the time in UTC, with milliseconds.
func (i Instant) MarshalJSON() ([]byte, error) { return []byte(`"` + i.String() + `"`), nil }

// UnmarshalJSON reads RFC 3339, and refuses null and the empty string.
func (i *Instant) UnmarshalJSON(data []byte) error {
	v, err := strictjson.Parse(data)
	if err == nil {
		i.Time, err = timeOf(v)
	}
	return err
}
