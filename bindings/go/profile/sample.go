// SPDX-License-Identifier: MIT

package profile

// #include <pmuuser/profile.h>
import "C"

import (
	"time"
	"unsafe"
)

// A Frame is a place in the code. Its Function is empty if no symbol covers it.
type Frame struct {
	Function string
	Object   string // a file's path, or a name in brackets such as "[kernel]"
	Address  uint64 // as addr2line takes it
	Offset   uint64 // from the start of the function
	File     string // with SourceLines, if the object has debugging information
	Line     int
	Kernel   bool
	JIT      bool // the code was made at run time
	Inlined  bool // into the function of the next frame
}

// A Branch is one that was taken.
type Branch struct {
	From, To     Frame
	Cycles       int // since the branch before, or 0 if the core does not say
	Mispredicted bool
}

// An Operation is what an instruction that SPE followed did.
type Operation uint32

// The operations that SPE tells apart.
const (
	OpOther  Operation = C.PMUUSER_SPE_OTHER
	OpLoad   Operation = C.PMUUSER_SPE_LOAD
	OpStore  Operation = C.PMUUSER_SPE_STORE
	OpBranch Operation = C.PMUUSER_SPE_BRANCH
)

// SPE describes an operation that it followed. What it left out is zero.
type SPE struct {
	Operation          Operation
	Source             int    // where a load's data came from, in the core's own numbers, or -1
	SourceName         string // the same in words, such as "L2", if those numbers are known
	Events             uint64 // the architecture's bits
	PhysicalAddress    uint64
	BranchTarget       uint64
	Timestamp          uint64
	Latency            int // cycles from dispatch to completion
	IssueLatency       int
	TranslationLatency int
}

// A Sample stands for its Weight. Add those up, rather than count samples.
type Sample struct {
	Stack    []Frame       // the innermost first; shared with other samples
	Time     time.Duration // by CLOCK_MONOTONIC
	Weight   uint64
	PID, TID int // or -1 if they are not known
	CPU      int // likewise
	CoreType int // an index of the profile's CoreTypes
	Comm     string
	Name     string // of the event, syscall or function
	Cgroup   string // the one of the options' cgroups that it is from

	IP          uint64         // the instruction's address in memory
	DataAddress uint64         // of a page fault, or of SPE's load or store
	Result      int64          // what the syscall or function returned
	Fields      map[string]any // a tracepoint's: each is a uint64, an int64, a string or a []byte
	Branches    []Branch       // the latest first
	SPE         *SPE

	Truncated  bool // the stack goes on beyond its last frame
	OffCPU     bool // for Wall, it is a time switched out and not a tick
	Preempted  bool // the thread was switched out while it could still run
	Unfinished bool // the wait or call had not ended when the profile was stopped
}

func (p *Profile) frame(raw *C.struct_pmuuser_frame) Frame {
	frame := Frame{
		Function: C.GoString(raw.function),
		Object:   C.GoString(raw.object),
		Address:  uint64(raw.address),
		Offset:   uint64(raw.offset),
		Kernel:   raw.flags&C.PMUUSER_FRAME_KERNEL != 0,
		JIT:      raw.flags&C.PMUUSER_FRAME_JIT != 0,
		Inlined:  raw.flags&C.PMUUSER_FRAME_INLINED != 0,
	}
	if p.sourceLines {
		var file *C.char
		if line := C.pmuuser_profile_source(p.raw, raw, &file); line > 0 {
			frame.File, frame.Line = C.GoString(file), int(line)
		}
	}
	return frame
}

func (p *Profile) stack(raw *C.struct_pmuuser_stack) []Frame {
	stack, known := p.stacks[raw.id]
	if known {
		return stack
	}
	stack = make([]Frame, raw.depth)
	for i, frame := range unsafe.Slice(raw.frames, raw.depth) {
		stack[i] = p.frame(frame)
	}
	if p.stacks == nil {
		p.stacks = map[C.uint32_t][]Frame{}
	}
	p.stacks[raw.id] = stack
	return stack
}

func fieldValue(field *C.struct_pmuuser_field) any {
	switch field._type {
	case C.PMUUSER_FIELD_UNSIGNED:
		return uint64(field.number)
	case C.PMUUSER_FIELD_SIGNED:
		return int64(field.number)
	case C.PMUUSER_FIELD_TEXT:
		return C.GoStringN((*C.char)(field.data), C.int(field.length))
	}
	return C.GoBytes(field.data, C.int(field.length))
}

// readFields returns 0 or a negative errno.
func (p *Profile) readFields(sample *Sample) C.int {
	for n := C.uint(0); ; n++ {
		name := C.pmuuser_profile_field_name(p.raw, n)
		if name == nil {
			return 0
		}
		var field C.struct_pmuuser_field
		if ret := C.pmuuser_profile_field(p.raw, name, &field); ret < 0 {
			return ret
		}
		if sample.Fields == nil {
			sample.Fields = map[string]any{}
		}
		sample.Fields[C.GoString(name)] = fieldValue(&field)
	}
}

func convertSPE(raw *C.struct_pmuuser_spe) *SPE {
	if raw == nil {
		return nil
	}
	return &SPE{
		Operation:          Operation(raw.operation),
		Source:             int(raw.source),
		SourceName:         C.GoString(raw.source_name),
		Events:             uint64(raw.events),
		PhysicalAddress:    uint64(raw.physical_address),
		BranchTarget:       uint64(raw.branch_target),
		Timestamp:          uint64(raw.timestamp),
		Latency:            int(raw.latency),
		IssueLatency:       int(raw.issue_latency),
		TranslationLatency: int(raw.translation_latency),
	}
}

// convert leaves out the stack and the fields.
func (p *Profile) convert(raw *C.struct_pmuuser_sample) Sample {
	sample := Sample{
		Time:        time.Duration(raw.time),
		Weight:      uint64(raw.weight),
		PID:         int(raw.pid),
		TID:         int(raw.tid),
		CPU:         int(int32(raw.cpu)),
		CoreType:    int(raw.core_type),
		Comm:        C.GoString(raw.comm),
		Name:        C.GoString(raw.name),
		Cgroup:      C.GoString(raw.cgroup),
		IP:          uint64(raw.ip),
		DataAddress: uint64(raw.data_address),
		Result:      int64(raw.result),
		SPE:         convertSPE(raw.spe),
		Truncated:   raw.flags&C.PMUUSER_SAMPLE_TRUNCATED != 0,
		OffCPU:      raw.flags&C.PMUUSER_SAMPLE_OFF_CPU != 0,
		Preempted:   raw.flags&C.PMUUSER_SAMPLE_PREEMPTED != 0,
		Unfinished:  raw.flags&C.PMUUSER_SAMPLE_UNFINISHED != 0,
	}
	for _, branch := range unsafe.Slice(raw.branches, raw.nr_branches) {
		sample.Branches = append(sample.Branches, Branch{
			From:         p.frame(branch.from),
			To:           p.frame(branch.to),
			Cycles:       int(branch.cycles),
			Mispredicted: branch.flags&C.PMUUSER_BRANCH_MISPREDICTED != 0,
		})
	}
	return sample
}
