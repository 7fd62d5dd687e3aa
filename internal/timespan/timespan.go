// Package timespan reads a length of time as people write it in a contract or a flag.
package timespan

import (
	"errors"
	"strconv"
	"strings"
	"time"
)

// ErrInvalid refuses a text that is no length of time, or is not more than 0.
var ErrInvalid = errors.New(`want a length of time, such as "30s", "1m", "24h" or "7d"`)

// Parse reads a Go duration or a number of days.
func Parse(text string) (time.Duration, error) {
	span, err := time.ParseDuration(text)
	if days, ok := strings.CutSuffix(text, "d"); ok {
		var n uint64
		n, err = strconv.ParseUint(days, 10, 16)
		span = time.Duration(n) * 24 * time.Hour
	}
	if err != nil || span <= 0 {
		return 0, ErrInvalid
	}
	return span, nil
}
