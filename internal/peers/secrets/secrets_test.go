// Package secrets_test times the secret scanner beside gitleaks. Build it with
// -tags gore2regex, as gitleaks' own releases are.
package secrets_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/zricethezav/gitleaks/v8/detect"
	"github.com/zricethezav/gitleaks/v8/regexp"

	"github.com/ambit/ambit/internal/peers"
	"github.com/ambit/ambit/internal/secrets"
)

var (
	plainMessages = []string{"request served", "cache miss for row", "job finished", "retrying upload", "disk is nearly full", "queue drained", "row updated"}
	// Three of the seven hold words that make a scanner look closer.
	keywordMessages = append([]string{"token refreshed for user", "auth succeeded", "api key rotated"}, plainMessages[:4]...)
)

// logLines returns 1 MiB of log lines, with made-up tokens spread among them.
func logLines(messages []string, tokens int) (lines []string) {
	const size, alphabet = 1 << 20, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	random := rand.New(rand.NewPCG(1, 2))
	for written, planted := 0, 0; written < size; {
		message := messages[random.IntN(len(messages))]
		if planted < tokens && written > (planted+1)*size/(tokens+1) {
			body := make([]byte, 36)
			for i := range body {
				body[i] = alphabet[random.IntN(len(alphabet))]
			}
			message, planted = "sent "+[]string{"ghp_", "gho_", "npm_"}[planted%3]+string(body)+" upstream", planted+1
		}
		line := fmt.Sprintf("2026-06-01T09:%02d:%02dZ level=info msg=%q path=/v1/orders/%d status=200 took=%dms trace=%016x\n",
			random.IntN(60), random.IntN(60), message, random.IntN(1e5), random.IntN(900), random.Uint64())
		lines, written = append(lines, line), written+len(line)
	}
	return lines
}

func BenchmarkSecretScan(b *testing.B) {
	require.NotEqual(b, "stdlib", regexp.Version, "build with -tags gore2regex")
	detector, err := detect.NewDetectorDefaultConfig()
	require.NoError(b, err)
	b.Logf("rules: %d ours, %d gitleaks'", secrets.Rules(), len(detector.Config.Rules))
	for _, input := range []struct {
		name     string
		messages []string
		tokens   int
	}{{"keywords", keywordMessages, 9}, {"clean", plainMessages, 0}} {
		lines := logLines(input.messages, input.tokens)
		for _, cut := range []struct {
			name  string
			lines int
		}{{"1MiB_whole", len(lines)}, {"1MiB_in_1KB_pieces", 8}} {
			var pieces []string
			for piece := range slices.Chunk(lines, cut.lines) {
				pieces = append(pieces, strings.Join(piece, ""))
			}
			b.Run(input.name+"/"+cut.name, func(b *testing.B) {
				side := func(name string, count func(string) int) peers.Side {
					return peers.Each(name, func() {
						found := 0
						for _, piece := range pieces {
							found += count(piece)
						}
						require.Equal(b, input.tokens, found, name)
					})
				}
				peers.Compare(b, peers.Faster(4),
					side("Ambit", func(text string) int { return len(secrets.Find(text)) }),
					side("gitleaks", func(text string) int { return len(detector.DetectString(text)) }))
			})
		}
	}
}
