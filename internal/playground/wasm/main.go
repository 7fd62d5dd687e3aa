//go:build js && wasm

// Wasm gives the playground page its two functions. Each returns JSON: the
// answer, or {"error": TEXT}.
package main

import (
	"encoding/json/v2"
	"syscall/js"
	"time"

	"github.com/ambit/ambit/drift"
	"github.com/ambit/ambit/internal/playground"
)

func reply[T any](answer T, err error) any {
	var text []byte
	if err == nil {
		text, err = json.Marshal(answer)
	}
	if err != nil {
		text, _ = json.Marshal(map[string]string{"error": err.Error()})
	}
	return string(text)
}

func main() {
	js.Global().Set("ambitDecide", js.FuncOf(func(_ js.Value, args []js.Value) any {
		return reply(playground.Decide(args[0].String(), args[1].String(), time.Now()))
	}))
	js.Global().Set("ambitVerify", js.FuncOf(func(_ js.Value, args []js.Value) any {
		return reply(playground.Verify(args[0].String(), args[1].String(), drift.Options{Threshold: new(args[2].Float()), Sustained: args[3].Int()}))
	}))
	select {}
}
