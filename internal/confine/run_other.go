//go:build !linux || !(amd64 || arm64)

package confine

import (
	"context"
	"fmt"
	"io"
)

// Available reports why Run cannot work here.
func Available() error {
	return fmt.Errorf("%w: that takes Linux on amd64 or arm64", ErrUnavailable)
}

// Run runs nothing on this system.
func Run(context.Context, *Plan, io.Writer, io.Writer) (status int, err error) {
	return -1, Available()
}
