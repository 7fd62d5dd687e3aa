//go:build unix

package main

import (
	"fmt"
	"strings"
)

func treeProbes(l *lab, size int) []probe {
	commitment := func() string {
		return fmt.Sprintf("%016x%016x%016x%016x", l.Uint64()>>8, l.Uint64(), l.Uint64(), l.Uint64()) // below the field's modulus
	}
	var members strings.Builder
	for range size {
		members.WriteString(commitment() + "\n")
	}
	l.write("members.txt", members.String())
	newcomer := commitment()
	return []probe{
		{"`attest tree add --from`", linear, l.prints("\n", "attest tree add members.tree --from members.txt")},
		{"`attest tree add`, one more", linear, l.prints("\n", "attest tree add members.tree "+newcomer)},
		{"`attest tree root`", linear, l.prints("commitmentRoot", "attest tree root --json members.tree")},
		{"`attest tree membership`", linear, l.prints("{", "attest tree membership members.tree "+newcomer)},
		{"`attest tree remove`", linear, l.prints("\n", "attest tree remove members.tree "+newcomer)},
	}
}
