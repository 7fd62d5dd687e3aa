package console

import (
	"time"

	"github.com/ambit/ambit/authority"
)

// Contract reads and validates a contract file. "-" is standard input.
func (c *Console) Contract(path string) (*authority.Contract, error) {
	if path != "-" {
		return authority.LoadContract(path)
	}
	data, err := c.Read(path)
	if err != nil {
		return nil, err
	}
	return authority.ParseContract("standard input", data)
}

// TimeFlag reads the value of a flag such as --at. Left out, it is now.
func TimeFlag(name, value string) (time.Time, error) {
	if value == "" {
		return time.Now(), nil
	}
	t, err := time.Parse(time.RFC3339, value)
	if err != nil {
		return t, Usagef("--%s: want an RFC 3339 time, such as 2026-09-15T12:00:00Z", name)
	}
	return t, nil
}
