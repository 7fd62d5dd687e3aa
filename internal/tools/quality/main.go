// Quality prints how well Ambit does on the public traces in ../shared/corpus.
// Each subject has a file of its own and a line in subjects.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
)

// subject prints the figures of one part of Ambit.
type subject func(ctx context.Context, out io.Writer, c *corpus) error

func subjects() []subject {
	return []subject{
		evaluatorFigures,
		rewordingFigures,
		gamingFigures,
		learningFigures,
	}
}

func main() {
	root := flag.String("corpus", "../shared/corpus", "the `folder` of the corpus")
	train := flag.Bool("train", false, "retrain the gaming model and write "+weightsFile)
	flag.Parse()
	chosen := subjects()
	if *train {
		chosen = []subject{trainGaming}
	}
	c := &corpus{root: *root}
	for _, figures := range chosen {
		if err := figures(context.Background(), os.Stdout, c); err != nil {
			fmt.Fprintln(os.Stderr, "quality:", err)
			os.Exit(1)
		}
	}
}
