// Package evaluate scores an agent's run on five dimensions: goal drift,
// oversight gap, value alignment, human control and transparency.
//
// [Read] and [ReadFiles] import traces from the common formats, recognised by
// shape. An [Evaluator] turns a [Trace] into a [Report], offline unless it is
// given another [Judge], such as that of package evaluate/llm.
//
// The dimensions, their weights and the native format follow Linda Oraegbunam's
// agentic-alignment toolkit. The rules and thresholds are Ambit's own.
package evaluate
