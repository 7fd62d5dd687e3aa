package fspath

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// hasNoLinks vouches for the usual path in one look-up, without allocating.
func hasNoLinks(clean string) bool {
	var name [512]byte
	if copy(name[:], clean) == len(name) {
		return false
	}
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}
	fd, _, errno := unix.Syscall6(unix.SYS_OPENAT2, 0, uintptr(unsafe.Pointer(&name)), uintptr(unsafe.Pointer(&how)), unsafe.Sizeof(how), 0, 0)
	if errno == 0 {
		unix.Close(int(fd))
	}
	return errno == 0 || errno == unix.ENOENT
}
