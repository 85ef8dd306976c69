// SPDX-License-Identifier: MIT

package pmuuser

// #include <pmuuser.h>
import "C"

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
	var values [C.PMUUSER_MAX_METRICS]C.struct_pmuuser_metric_value
	var metrics *C.struct_pmuuser_metrics
	err := s.use(func() error {
		_, err := callWith(list, func(text *C.char) C.int {
			if ret := C.pmuuser_metrics_open_for(&metrics, text, s.raw); ret < 0 {
				return ret
			}
			return C.pmuuser_metrics_read(metrics, s.raw, &values[0])
		})
		return err
	})
	defer C.pmuuser_metrics_close(metrics)
	if err != nil {
		return nil, err
	}

	result := make(map[string]Metric)
	for i, value := range values[:C.pmuuser_metrics_size(metrics)] {
		result[C.GoString(C.pmuuser_metrics_name(metrics, C.uint(i)))] = Metric{
			All:        float64(value.all),
			ByCoreType: byCoreType(func(coreType int) float64 { return float64(value.core_types[coreType]) }),
		}
	}
	return result, nil
}
