//go:build amd64 || arm64

package confine

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"unsafe"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

const (
	readFile   = ll.AccessFSExecute | ll.AccessFSReadFile
	readFolder = readFile | ll.AccessFSReadDir
	writeFile  = ll.AccessFSWriteFile | ll.AccessFSTruncate
	// No right here connects to a socket that a process outside listens on.
	writeFolder = writeFile | ll.AccessFSRemoveDir | ll.AccessFSRemoveFile | ll.AccessFSMakeDir | ll.AccessFSMakeReg |
		ll.AccessFSMakeSock | ll.AccessFSMakeFifo | ll.AccessFSMakeSym | ll.AccessFSRefer
)

// restrictThread binds the calling thread, and whatever it starts, for good.
func restrictThread(plan *Plan) error {
	var none [2]unix.CapUserData
	// With no new privileges, not even root's exec brings a capability back.
	return cmp.Or(
		os.NewSyscallError("no_new_privs", unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)),
		os.NewSyscallError("capset", unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0])),
		os.NewSyscallError("landlock", restrictFiles(plan)),
		os.NewSyscallError("seccomp", restrictCalls()),
	)
}

func restrictFiles(plan *Plan) error {
	rules := []landlock.Rule{
		landlock.PathAccess(readFolder, "/proc"),
		landlock.PathAccess(readFolder|writeFolder, Scratch),
		landlock.PathAccess(ll.AccessFSReadFile|writeFile, devices()...).WithIoctlDev(),
	}
	allow := func(paths []string, folder, file landlock.AccessFSSet) {
		for _, path := range paths {
			if info, err := os.Stat(path); err == nil && info.IsDir() {
				rules = append(rules, landlock.PathAccess(folder, path))
			} else if err == nil {
				rules = append(rules, landlock.PathAccess(file, path))
			}
		}
	}
	allow(plan.Read, readFolder, readFile)
	allow(plan.Write, writeFolder, writeFile)

	// Run has checked for the oldest version that will do. The network is the namespace's business.
	config := landlock.V9.BestEffort()
	config.HandledAccessNet = 0
	ruleset, flags, err := config.NewRulesetFD(rules...)
	if err != nil || ruleset < 0 {
		return cmp.Or(err, fmt.Errorf("the kernel enforces none of %v", config))
	}
	defer unix.Close(ruleset)
	return ll.LandlockRestrictSelf(ruleset, flags)
}

// restrictCalls closes the ways out that neither namespaces nor Landlock know of:
// the user's keyrings, and sockets such as vsock that belong to no network namespace.
func restrictCalls() error {
	const (
		number, architecture, firstArgument = 0, 4, 16 // offsets in seccomp_data
		x32                                 = 1 << 30
	)
	native := uint32(unix.AUDIT_ARCH_X86_64)
	if runtime.GOARCH == "arm64" {
		native = unix.AUDIT_ARCH_AARCH64
	}
	load := func(offset uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
	}
	skip := func(test uint16, value uint32, ifSo, ifNot uint8) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jt: ifSo, Jf: ifNot}
	}
	answer := func(value uint32) unix.SockFilter { return unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: value} }
	allow := answer(unix.SECCOMP_RET_ALLOW)
	deny, absent := answer(unix.SECCOMP_RET_ERRNO|uint32(unix.EPERM)), answer(unix.SECCOMP_RET_ERRNO|uint32(unix.ENOSYS))

	filter := []unix.SockFilter{
		load(architecture), skip(unix.BPF_JEQ, native, 1, 0), answer(unix.SECCOMP_RET_KILL_PROCESS),
		load(number), skip(unix.BPF_JGE, x32, 0, 1), absent,
	}
	// io_uring and clone3 take their arguments where a filter cannot see them.
	for _, call := range []uint32{
		unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, unix.SYS_IO_URING_SETUP, unix.SYS_CLONE3,
		unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN, unix.SYS_USERFAULTFD, unix.SYS_SYSLOG,
	} {
		filter = append(filter, skip(unix.BPF_JEQ, call, 0, 1), absent)
	}
	for _, call := range []uint32{unix.SYS_CLONE, unix.SYS_UNSHARE} {
		filter = append(filter, skip(unix.BPF_JEQ, call, 0, 4), load(firstArgument), skip(unix.BPF_JSET, unix.CLONE_NEWUSER, 0, 1), deny, allow)
	}
	filter = append(filter, skip(unix.BPF_JEQ, unix.SYS_SOCKET, 1, 0), allow, load(firstArgument))
	for _, family := range []uint32{unix.AF_UNIX, unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK} {
		filter = append(filter, skip(unix.BPF_JEQ, family, 0, 1), allow)
	}
	filter = append(filter, deny)

	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&program))); errno != 0 {
		return errno
	}
	return nil
}
