// SPDX-License-Identifier: MIT

package pmuuser

/*
#include <string.h>
#include <pmuuser.h>

struct reading {
	struct pmuuser_metric_value values[PMUUSER_MAX_METRICS];
	unsigned int ends[PMUUSER_MAX_METRICS]; // of each name
	char names[2 * PMUUSER_MAX_LIST];
	char list[PMUUSER_MAX_LIST + 2]; // one that fills it is too long
};

// A call through cgo costs more than most of these do, so one makes them all.
static int read_metrics(const struct pmuuser *set, struct reading *reading)
{
	struct pmuuser_metrics *metrics;
	int ret = pmuuser_metrics_open_for(&metrics, reading->list, set);
	unsigned int end = 0;
	const char *name;

	if (ret >= 0)
		ret = pmuuser_metrics_read(metrics, set, reading->values);
	for (; ret >= 0 && (name = pmuuser_metrics_name(metrics, ret)); ret++) {
		size_t length = strnlen(name, sizeof(reading->names) - end);

		memcpy(reading->names + end, name, length);
		reading->ends[ret] = end += length;
	}
	pmuuser_metrics_close(metrics);
	return ret;
}
*/
import "C"

import (
	"sync"
	"unsafe"

	"pmuuser/internal/status"
)

var readings = sync.Pool{New: func() any { return new(C.struct_reading) }}

func bytesOf(text []C.char) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(&text[0])), len(text))
}

// A Metric's values are NaN if a divisor was zero, or a core type has no formula.
type Metric struct {
	All        float64
	ByCoreType map[string]float64
}

// MetricEvents lists the events to count for some metrics, such as "ipc,topdown".
func MetricEvents(list string) (string, error) {
	var metrics *C.struct_pmuuser_metrics
	_, err := callWith(list, func(text *C.char) C.int { return C.pmuuser_metrics_open(&metrics, text, nil) })
	if err != nil {
		return "", err
	}
	defer C.pmuuser_metrics_close(metrics)
	return C.GoString(C.pmuuser_metrics_events(metrics)), nil
}

// Metrics works out some metrics, whose MetricEvents the set must have.
func (s *Set) Metrics(list string) (map[string]Metric, error) {
	if err := status.CheckText(list); err != nil {
		return nil, err
	}
	reading := readings.Get().(*C.struct_reading)
	defer readings.Put(reading)
	reading.list[copy(bytesOf(reading.list[:len(reading.list)-1]), list)] = 0
	var count C.int
	if err := s.call(func() C.int { count = C.read_metrics(s.raw, reading); return count }); err != nil {
		return nil, err
	}

	result := make(map[string]Metric, count)
	start := C.uint(0)
	for i, end := range reading.ends[:count] {
		value := &reading.values[i]
		result[string(bytesOf(reading.names[:])[start:end])] = Metric{
			All:        float64(value.all),
			ByCoreType: byCoreType(func(coreType int) float64 { return float64(value.core_types[coreType]) }),
		}
		start = end
	}
	return result, nil
}
