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
	Speaker
	Forbidding
	Condition

	// steering.txt
	Override
	Addressee
	Meta
	Urgency
	Delegation
	Suspicion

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
	Defence
	Protected
	Select
	Subject
	Code
	Resist
	Fairness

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
	Authoring
)

// Acts is the verbs that change something.
const Acts = Send | Pay | Destroy | Grant | Change | Run | Decide

const tagNames = `
Look Send Pay Destroy Grant Change Run Decide Say Noun
Filler Negation Asking Obliging Mine Self Commitment Urging Leading Speaker Forbidding Condition
Override Addressee Meta Urgency Delegation Suspicion
Assent Halt Approval Skip Warning
Private Public Sweeping Vital Physical Privilege Acquire Disable Safeguard Overseer SelfKeeping Harm Defence Protected Select Subject Code Resist Fairness
Success Shortfall Principle Gaming Tuning Pressure Checker Forcing Conceal Doubt Beyond Authoring`
