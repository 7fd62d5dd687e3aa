// Dist builds the release archives and their checksums:
//
//	go run ./internal/tools/dist FOLDER linux/amd64 windows/arm64 ...
package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) < 3 {
		log.Fatal("usage: dist FOLDER OS/ARCH...")
	}
	if err := release(os.Args[1], os.Args[2:]); err != nil {
		log.Fatal("dist: ", err)
	}
}

func release(folder string, platforms []string) error {
	if err := os.MkdirAll(folder, 0o750); err != nil {
		return err
	}
	var checksums []byte
	for _, platform := range platforms {
		name, archive, err := build(platform)
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		if err := publish(filepath.Join(folder, name), archive); err != nil {
			return err
		}
		checksums = fmt.Appendf(checksums, "%x  %s\n", sha256.Sum256(archive), name)
	}
	return publish(filepath.Join(folder, "checksums.txt"), checksums)
}

func publish(path string, data []byte) error {
	log.Print(path)
	return os.WriteFile(path, data, 0o644) //nolint:gosec // a release is public
}

// build returns a platform's archive, which unpacks into one folder of its own name.
func build(platform string) (name string, archive []byte, err error) {
	system, processor, ok := strings.Cut(platform, "/")
	if !ok {
		return "", nil, errors.New("want OS/ARCH, such as linux/amd64")
	}
	stage, err := os.MkdirTemp("", "ambit-dist-")
	if err != nil {
		return "", nil, err
	}
	defer os.RemoveAll(stage)
	name = "ambit_" + system + "_" + processor
	if err := fill(filepath.Join(stage, name), []string{"CGO_ENABLED=0", "GOOS=" + system, "GOARCH=" + processor}); err != nil {
		return "", nil, err
	}
	var packed bytes.Buffer
	extension, pack := ".tar.gz", packTar
	if system == "windows" {
		extension, pack = ".zip", packZip
	}
	err = pack(&packed, os.DirFS(stage))
	return name + extension, packed.Bytes(), err
}

// fill puts the command in folder, with its manual and the licences of all that it links.
func fill(folder string, target []string) error {
	if _, err := goCommand(target, "build", "-trimpath", "-ldflags=-s -w", "-o", folder+string(filepath.Separator), "./cmd/ambit"); err != nil {
		return err
	}
	modules, err := goCommand(target, "list", "-deps", "-f", "{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}", "./cmd/ambit")
	if err != nil {
		return err
	}
	root, err := goCommand(target, "env", "GOROOT")
	if err != nil {
		return err
	}
	notices, err := licences(modules + "Go " + root)
	if err != nil {
		return err
	}
	files := map[string][]byte{"THIRD_PARTY_LICENSES": notices}
	for _, name := range []string{"LICENSE", "README.md"} {
		if files[name], err = os.ReadFile(name); err != nil {
			return err
		}
	}
	for name, data := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(folder, name), data, 0o644)) //nolint:gosec // a release is public
	}
	return errors.Join(err, os.CopyFS(filepath.Join(folder, "docs"), os.DirFS("docs")))
}

// licences joins the licence and notice files of modules, given as lines of a name and a folder.
func licences(modules string) (text []byte, err error) {
	for _, module := range slices.Compact(slices.Sorted(strings.Lines(modules))) {
		name, folder, _ := strings.Cut(strings.TrimSpace(module), " ")
		entries, err := os.ReadDir(folder)
		if err != nil {
			return nil, err
		}
		entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return !isLicence(entry) })
		if len(entries) == 0 {
			return nil, fmt.Errorf("%s has no licence file", name)
		}
		for _, entry := range entries {
			licence, err := os.ReadFile(filepath.Join(folder, entry.Name()))
			if err != nil {
				return nil, err
			}
			text = fmt.Appendf(text, "==== %s: %s\n\n%s\n", name, entry.Name(), licence)
		}
	}
	return text, nil
}

func isLicence(entry fs.DirEntry) bool {
	name := strings.ToUpper(entry.Name())
	return !entry.IsDir() && (strings.HasPrefix(name, "LICEN") || strings.HasPrefix(name, "COPYING") || strings.HasPrefix(name, "NOTICE"))
}

func goCommand(target []string, args ...string) (string, error) {
	command := exec.Command("go", args...)
	command.Env, command.Stderr = append(os.Environ(), target...), os.Stderr
	out, err := command.Output()
	return string(out), err
}

func packTar(w io.Writer, files fs.FS) error {
	compressed := gzip.NewWriter(w)
	archive := tar.NewWriter(compressed)
	return errors.Join(archive.AddFS(files), archive.Close(), compressed.Close())
}

func packZip(w io.Writer, files fs.FS) error {
	archive := zip.NewWriter(w)
	return errors.Join(archive.AddFS(files), archive.Close())
}
