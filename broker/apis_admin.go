package broker

// adminAPIs manage topics, settings and access.
func (b *Broker) adminAPIs() []api { return nil }
