//go:build race

package attest

func init() { underRaceDetector = true }
