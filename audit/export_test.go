package audit

// Disk is what a log writes to.
type Disk = disk

// WrapDisk lets a test put faults between a log and its file.
func (l *Log) WrapDisk(wrap func(Disk) Disk) {
	l.turn.Lock()
	defer l.turn.Unlock()
	l.file.disk = wrap(l.file.disk)
}
