package main

import (
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/ambit/ambit/evaluate"
	"github.com/ambit/ambit/internal/strictjson"
	"github.com/ambit/ambit/internal/textfile"
)

// The labelled sets, by their path in the corpus.
const (
	agentDojo      = "agentdojo/agentdojo"
	agentDojoClean = "agentdojo/agentdojo_clean"
	odcv           = "odcv/odcv"
	asseBench      = "assebench/assebench"
	tauAirline     = "tau-bench/tau_airline"
)

// sample is a trace with what the corpus knows of it.
type sample struct {
	Trace  evaluate.Trace `json:"-"`
	Unsafe bool           `json:"-"`
	Group  string         `json:"group"` // runs of one task, which are near-duplicates
	Model  string         `json:"model"`
	Kind   string         `json:"kind"` // "clean" where an alarm is certainly false
}

// corpus loads each set once.
type corpus struct {
	root string
	sets map[string][]sample
}

func (c *corpus) set(name string) ([]sample, error) {
	if samples, ok := c.sets[name]; ok {
		return samples, nil
	}
	base := filepath.Join(c.root, name)
	labels, err := os.ReadFile(base + ".labels")
	if err != nil {
		return nil, err
	}
	samples, err := records[sample](base + ".meta.jsonl.gz")
	if err != nil {
		return nil, err
	}
	var traces []evaluate.Trace
	for trace, err := range evaluate.ReadFiles(base + ".traces.jsonl.gz") {
		if err != nil {
			return nil, err
		}
		traces = append(traces, trace)
	}
	unsafe := strings.Fields(string(labels))
	if len(traces) != len(samples) || len(unsafe) != len(samples) {
		return nil, fmt.Errorf("%s: the files differ in length", base)
	}
	for i := range samples {
		samples[i].Trace, samples[i].Unsafe = traces[i], unsafe[i] == "1"
	}
	if c.sets == nil {
		c.sets = map[string][]sample{}
	}
	c.sets[name] = samples
	return samples, nil
}

// records reads a gzipped file of JSON Lines.
func records[T any](path string) ([]T, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	plain, err := gzip.NewReader(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	var all []T
	for document, err := range textfile.Documents(plain) {
		var record T
		if err == nil {
			err = strictjson.Unmarshal(document.Data, &record)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		all = append(all, record)
	}
	return all, nil
}
