package datax

import (
	"cmp"
	"net"
	"net/url"
	"strconv"
	"strings"
)

// readStore reads the keys that say where a plugin's files are. It returns the
// URL of the store's root, without a slash, or nothing for local files.
func readStore(plugin string, p *object, into *layer) string {
	switch {
	case strings.HasPrefix(plugin, "ftp"):
		protocol := p.choice("protocol", "ftp", "sftp")
		into.copy("user", p, "username")
		into.copy("password", p, "password")
		if timeout := p.number("timeout"); timeout > 0 {
			into.set("timeout", strconv.Itoa(timeout)+"ms")
		}
		p.choice("connectPattern", "pasv")
		return protocol + "://" + net.JoinHostPort(p.required("host"), p.text("port", map[string]string{"ftp": "21", "sftp": "22"}[protocol]))
	case strings.HasPrefix(plugin, "oss"):
		into.check("endpoint", p.required("endpoint"), p, "endpoint")
		into.copy("accessKeyId", p, "accessId")
		into.copy("secretAccessKey", p, "accessKey")
		p.allow("blockSizeInMB")
		return "oss://" + p.required("bucket")
	case strings.HasPrefix(plugin, "hdfs"):
		return readHDFS(p, into)
	}
	return ""
}

// readHDFS takes of hadoopConfig the name nodes of a name service, and the user.
func readHDFS(p *object, into *layer) string {
	p.choice("haveKerberos", "false")
	address, err := url.Parse(p.required("defaultFS"))
	if err != nil || address.Scheme != "hdfs" {
		p.fail("defaultFS", "must be an hdfs:// URL")
		return ""
	}
	config, service := p.child("hadoopConfig"), address.Host
	config.allow("dfs.nameservices", "dfs.client.failover.proxy.provider."+service)
	into.copy("user", config, "HADOOP_USER_NAME")
	var nodes []string
	for node := range strings.FieldsFuncSeq(config.text("dfs.ha.namenodes."+service, ""), func(r rune) bool { return r == ',' || r == ' ' }) {
		nodes = append(nodes, config.required("dfs.namenode.rpc-address."+service+"."+node))
	}
	for key := range config.fields {
		if !strings.Contains(key, service) && key != "dfs.nameservices" && key != "HADOOP_USER_NAME" {
			config.note("it tunes Hadoop's own client", key)
		}
	}
	return "hdfs://" + cmp.Or(strings.Join(nodes, ","), service)
}

// readJDBC turns a JDBC URL into ours.
func readJDBC(connection *object, scheme string) string {
	given := connection.texts("jdbcUrl")
	if len(given) != 1 {
		connection.fail("jdbcUrl", "must be one URL")
		return ""
	}
	_, rest, _ := strings.Cut(strings.TrimSpace(given[0]), "://")
	address, err := url.Parse(scheme + "://" + strings.Replace(rest, ";DatabaseName=", "/", 1))
	if err != nil || address.Host == "" {
		connection.fail("jdbcUrl", "must look like jdbc:%s://host:port/database", scheme)
		return ""
	}
	options := url.Values{}
	for key, values := range address.Query() {
		switch tls := tlsOption(key, values[0]); {
		case tls != "" && scheme == "mysql":
			options.Set("tls", max(options.Get("tls"), tls)) // the stricter value sorts later
		case key == "currentSchema":
			options.Set("search_path", values[0])
		case key == "ssl" && values[0] != "false" && !address.Query().Has("sslmode"):
			options.Set("sslmode", "verify-full")
		case strings.HasPrefix(key, "ssl") && key != "ssl" && scheme != "mysql", key == "options", key == "user", key == "password":
			options.Set(key, values[0])
		case key != "useUnicode" && key != "characterEncoding" && key != "rewriteBatchedStatements":
			connection.doc.notes = append(connection.doc.notes, "the option "+key+" of jdbcUrl has no effect")
		}
	}
	address.RawQuery = options.Encode()
	return address.String()
}

// tlsOption is the value of tls that an option of MySQL's JDBC driver stands for, if any.
func tlsOption(key, value string) string {
	switch key + "=" + strings.ToLower(value) {
	case "requireSSL=true", "useSSL=true", "sslMode=required":
		return "skip-verify"
	case "verifyServerCertificate=true", "sslMode=verify_ca", "sslMode=verify_identity":
		return "true"
	case "useSSL=false", "sslMode=disabled":
		return "false"
	}
	return ""
}
