// Playground builds the playground: one HTML file that holds Ambit as WebAssembly.
//
//	go run ./internal/tools/playground FILE
package main

import (
	"bytes"
	"compress/gzip"
	_ "embed"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/ambit/ambit/internal/webpage"
)

var (
	//go:embed playground.html
	body string
	//go:embed playground.js
	script string
)

func goCommand(args ...string) (string, error) {
	command := exec.Command("go", args...)
	command.Env, command.Stderr = append(os.Environ(), "GOOS=js", "GOARCH=wasm", "CGO_ENABLED=0"), os.Stderr
	output, err := command.Output()
	return strings.TrimSpace(string(output)), err
}

func compile() (module []byte, runtime string, err error) {
	dir, err := os.MkdirTemp("", "playground-")
	if err != nil {
		return nil, "", err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "ambit.wasm")
	if _, err := goCommand("build", "-trimpath", "-ldflags=-s -w", "-o", path, "github.com/ambit/ambit/internal/playground/wasm"); err != nil {
		return nil, "", err
	}
	root, rootErr := goCommand("env", "GOROOT")
	support, supportErr := os.ReadFile(filepath.Join(root, "lib", "wasm", "wasm_exec.js"))
	module, err = os.ReadFile(path)
	return module, string(support), errors.Join(rootErr, supportErr, err)
}

func build(path string) error {
	module, runtime, err := compile()
	if err != nil {
		return err
	}
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	_, err = zip.Write(module)
	if err := errors.Join(err, zip.Close(), os.MkdirAll(filepath.Dir(path), 0o755)); err != nil {
		return err
	}
	page := webpage.Page{Title: "Ambit playground", Body: body, Script: runtime + script, Data: packed.Bytes()}
	return errors.Join(webpage.Save(path, page.Write), os.Chmod(path, 0o644))
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: playground FILE")
	}
	if err := build(os.Args[1]); err != nil {
		log.Fatal(err)
	}
	fmt.Println("open", os.Args[1], "in a browser")
}
