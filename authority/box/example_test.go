package box_test

import (
	"context"
	"fmt"
	"log"

	"github.com/ambit/ambit/authority/box"
	"github.com/ambit/ambit/guard"
)

// The program in examples/box is a whole one.
func ExampleBox_Run() {
	var g *guard.Guard // from guard.Open, with a contract that grants process:execute
	b, err := box.New(g, box.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer b.Close()
	result, err := b.Run(context.Background(), box.Command{Name: "sh", Args: []string{"-c", "echo hello > note; cat note"}})
	if err != nil {
		log.Print(err)
		return
	}
	fmt.Print(result.Output.Stdout)
}
