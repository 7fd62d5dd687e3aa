//go:build !linux

package fspath

func hasNoLinks(string) bool { return false }
