package settings

// Store says where a remote store is and how to log in.
type Store struct {
	Endpoint   string
	Region     string
	PathStyle  Option[bool]
	KeyFile    string
	KnownHosts string
}

var storeKeys = []*Key{
	{"endpoint", Access, one(func(s *Settings) *string { return &s.Store.Endpoint }, verbatim)},
	{"region", Access, one(func(s *Settings) *string { return &s.Store.Region }, verbatim)},
	{"pathStyle", Access, optional(func(s *Settings) *Option[bool] { return &s.Store.PathStyle }, parseBool)},
	{"keyFile", Access, one(func(s *Settings) *string { return &s.Store.KeyFile }, verbatim)},
	{"knownHosts", Access, one(func(s *Settings) *string { return &s.Store.KnownHosts }, verbatim)},
}
