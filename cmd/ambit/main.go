// Ambit decides an AI agent's tool calls against a contract, asks a person where
// the contract says so, and keeps signed evidence. Run "ambit demo" to see it.
package main

import (
	"os"

	"github.com/ambit/ambit/internal/cli"
)

func main() { os.Exit(cli.Main()) }
