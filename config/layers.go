package config

// Layers is a node's static settings under the dynamic ones. Build a new one when those change.
type Layers struct {
	view   view
	broker *Broker
	topic  *Topic // Shared by all topics without overrides.
}

// Defaults returns the layers of a node on which nothing is set.
func Defaults() *Layers {
	static, err := New(nil)
	if err != nil {
		panic("config: the defaults are not valid: " + err.Error())
	}
	return static.Layers(nil, nil)
}

// Layers adds the settings made at run time, for all brokers and for this one. Either map may be nil.
// The maps are kept, and must not change afterwards.
func (s *Static) Layers(cluster, broker map[string]string) *Layers {
	if len(cluster) == 0 && len(broker) == 0 {
		return s.layers
	}
	return s.resolve(cluster, broker)
}

func (s *Static) resolve(cluster, broker map[string]string) *Layers {
	l := &Layers{view: s.view()}
	l.view.cluster, l.view.broker = cluster, broker
	node, err := l.view.changeListeners(s.node)
	if err != nil { // They were valid beside the static settings of an earlier start.
		node = s.node
	}
	l.broker = resolveBroker(l.view, node)
	l.topic = resolveTopic(l.viewOf(ScopeTopic, nil))
	return l
}

// Broker returns the node's settings, which are resolved already.
func (l *Layers) Broker() *Broker { return l.broker }

// Topic resolves the settings of a topic with these overrides. The map is kept, and must not change afterwards.
func (l *Layers) Topic(overrides map[string]string) *Topic {
	if len(overrides) == 0 {
		return l.topic
	}
	return resolveTopic(l.viewOf(ScopeTopic, overrides))
}

// Group resolves the settings of a group with these overrides.
func (l *Layers) Group(overrides map[string]string) Group {
	return resolveGroup(l.viewOf(ScopeGroup, overrides))
}

func (l *Layers) viewOf(scope Scope, overrides map[string]string) view {
	v := l.view
	v.scope, v.own = scope, overrides
	return v
}

// CheckBroker checks settings that are to replace this broker's dynamic ones. Unlike [Layers.ValidateBroker], which any
// node may call for another, it also checks them against this broker's listeners.
func (s *Static) CheckBroker(cluster, broker map[string]string) error {
	if err := s.Layers(cluster, nil).ValidateBroker(broker); err != nil {
		return err
	}
	v := s.view()
	v.cluster, v.broker = cluster, broker
	_, err := v.changeListeners(s.node)
	return err
}
