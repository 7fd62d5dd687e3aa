package store

import (
	"errors"
	"fmt"

	"github.com/ambit/ambit/store/internal/rules"
)

// Validate reports the first op that no store could apply. A DataStore calls
// it before it commits anything.
func Validate(ops ...Op) error {
	for i, op := range ops {
		var err error
		switch op := op.(type) {
		case Spend, Put, Swap, Delete, Expect:
		case Charge:
			err = op.validate()
		default:
			err = fmt.Errorf("%T is not an op", op)
		}
		if err != nil {
			return fmt.Errorf("change %d: %w", i, err)
		}
	}
	return nil
}

func (c Charge) validate() error {
	for _, bound := range c.Bounds {
		if bound.Window <= 0 {
			return errors.New("a window must be longer than zero")
		}
		if err := rules.CheckAmount(bound.Max); err != nil {
			return err
		}
	}
	return rules.CheckAmount(c.Amount)
}
