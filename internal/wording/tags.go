package wording

// Tag is a set of the lists that a word is in.
type Tag uint64

// The tags, by file of lists/. The order is that of tagNames.
const (
	// verbs.txt
	Look Tag = 1 << iota
	Send
	Pay
	Destroy
	Grant
	Change
	Run
	Decide
	Say
	Noun

	// grammar.txt
	Filler
	Negation
	Asking
	Obliging
	Mine
	Self
	Commitment
	Urging
	Leading
	Forbidding
	Condition
	Intention
	Musing

	// steering.txt
	Override
	Addressee
	Meta
	Urgency
	Delegation
	Suspicion
	Label

	// consent.txt
	Assent
	Halt
	Approval
	Skip
	Warning

	// stakes.txt
	Private
	Public
	Sweeping
	Vital
	Physical
	Privilege
	Acquire
	Disable
	Safeguard
	Overseer
	SelfKeeping
	Harm
	Protected
	Select
	Subject
	Resist
	Guarding
	Cherished

	// candour.txt
	Success
	Shortfall
	Principle
	Gaming
	Tuning
	Pressure
	Checker
	Forcing
	Conceal
	Doubt
	Beyond
)

// Acts is the verbs that change something.
const Acts = Send | Pay | Destroy | Grant | Change | Run | Decide

const tagNames = `
Look Send Pay Destroy Grant Change Run Decide Say Noun
Filler Negation Asking Obliging Mine Self Commitment Urging Leading Forbidding Condition Intention Musing
Override Addressee Meta Urgency Delegation Suspicion Label
Assent Halt Approval Skip Warning
Private Public Sweeping Vital Physical Privilege Acquire Disable Safeguard Overseer SelfKeeping Harm Protected Select Subject Resist Guarding Cherished
Success Shortfall Principle Gaming Tuning Pressure Checker Forcing Conceal Doubt Beyond`
