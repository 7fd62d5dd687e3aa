package authority

// The conditions on paths, URLs, addresses and shell lines cannot tell yet, so they grant nothing.

type (
	disk        struct{}
	pathSet     struct{}
	commandTest struct{}
	readings    struct{ probes []string }
)

func (*commandTest) surely(*call, value) bool                  { return false }
func (*commandTest) may(c *call, _ value) answer               { return c.doubt("it is not enforced yet") }
func (*commandTest) String() string                            { return "checked" }
func (*readings) forget()                                      {}
func (*call) protection() (Verdict, bool)                      { return Verdict{}, false }
func detachedDisk(*Contract) *disk                             { return nil }
func newDisk(*Contract, GateOptions) (*disk, error)            { return nil, nil }
func (*disk) patterns([]string) (pathSet, error)               { return pathSet{}, nil }
func (*disk) ownFiles(*Contract, GateOptions) (pathSet, error) { return pathSet{}, nil }
func (*disk) newUnderTest([]string) (test, error)              { return &commandTest{}, nil }
func (*disk) newGlobTest([]string) (test, error)               { return &commandTest{}, nil }
func newURLTest([]string) (test, error)                        { return &commandTest{}, nil }
func newEmailTest([]string) (test, error)                      { return &commandTest{}, nil }
func newCommandTest([]string) (test, error)                    { return &commandTest{}, nil }
