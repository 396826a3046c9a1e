package dev.rekindle.system.interop;

/**
 * How the tests run one server of a database engine. This stands in for the addon's own start-up scripts.
 *
 * @param dataPath where the addon's ActionSets expect the volume
 * @param env the variables that the addon's ActionSets expect of the Pod, as YAML
 * @param start shell text that starts the server, on an empty volume or a restored one
 * @param probe shell text that succeeds once the server answers
 */
record Engine(String addon, String dataPath, int port, String env, String start, String probe) {
    static final String PASSWORD = "open-sesame";

    static final Engine REDIS = new Engine(
            "redis",
            "/data",
            6379,
            "[{name: REDISCLI_AUTH, value: %s}]".formatted(PASSWORD),
            """
            [ -f /data/users.acl ] || echo "user default on >$REDISCLI_AUTH ~* &* +@all" >/data/users.acl
            exec redis-server --dir /data --aclfile /data/users.acl --appendonly yes --appendfsync always --aof-timestamp-enabled yes""",
            "redis-cli ping | grep PONG");

    static final Engine MARIADB = new Engine("mariadb", "/var/lib/mysql", 3306, "[]", """
            install -d -o mysql /run/mysqld /var/lib/mysql
            [ -d /var/lib/mysql/mysql ] || mariadb-install-db --user=mysql --datadir=/var/lib/mysql --skip-test-db
            exec mariadbd --user=mysql --datadir=/var/lib/mysql --bind-address=0.0.0.0 --skip-name-resolve""", "mariadb -e 'select 1'");

    /** The backup script runs with a bash from the volume, and the restore script leaves a snapshot for the start-up. */
    static final Engine ETCD = new Engine(
            "etcd",
            "/var/run/etcd",
            2379,
            "[{name: CONFIG_FILE_PATH, value: /dev/null}, {name: CLUSTER_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}]",
            """
            cd /var/run/etcd
            install -D /bin/bash bin/bash
            [ -d default.etcd ] || [ ! -d backup ] || etcdutl snapshot restore backup/* --data-dir default.etcd
            exec etcd --data-dir default.etcd --listen-client-urls http://0.0.0.0:2379 --advertise-client-urls http://localhost:2379""",
            "etcdctl endpoint health");

    /** The backup scripts read the oplog, which only a replica set has. */
    static final Engine MONGODB = new Engine(
            "mongodb",
            "/data/mongodb",
            27017,
            "[{name: MONGODB_ROOT_USER, value: root}, {name: MONGODB_ROOT_PASSWORD, value: %s}]".formatted(PASSWORD),
            """
            mkdir -p /data/mongodb/db
            exec mongod --dbpath /data/mongodb/db --replSet one --bind_ip_all --quiet --setParameter diagnosticDataCollectionEnabled=false""",
            """
            mongo --quiet --eval 'rs.initiate({_id: "one", members: [{_id: 0, host: "localhost:27017"}]}); quit(db.isMaster().ismaster ? 0 : 1)'""");
}
