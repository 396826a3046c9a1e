#!/usr/bin/env bash
# Usage: sealed-cluster.sh api|node WORK CACHE PORT
#
# Runs Kubernetes inside network, mount, PID and host-name namespaces of its own. Its only way out is a Unix socket,
# relayed to 127.0.0.1:PORT. The host's cgroups and kernel settings are read-only, so Pod limits are not enforced.
#
# It takes one command on each line of standard input, and answers each with "ok". When that input closes, as it does
# however the caller dies, the kernel ends every process of the cluster and WORK is removed.
set -euo pipefail

readonly FORM=$1 WORK=$2 CACHE=$3 PORT=$4
readonly GATEWAY=10.77.0.1 POD_RANGE=10.77.0.0/16 SERVICE_RANGE=10.78.0.0/16
# Where WORK and CACHE are seen from inside, since /tmp and /var/lib are replaced there.
readonly HERE=/run/work TOOLS=/run/tools

kubeconfig_for() {
  printf '{"apiVersion": "v1", "kind": "Config", "current-context": "testbed",
  "contexts": [{"name": "testbed", "context": {"cluster": "testbed", "user": "testbed"}}],
  "clusters": [{"name": "testbed", "cluster": {"server": "%s", "certificate-authority-data": "%s"}}],
  "users": [{"name": "testbed", "user": {"token": "%s"}}]}\n' "$1" "$(base64 -w0 "$WORK/serving.crt")" "$2"
}

outside() {
  local token relay
  mkdir "$WORK/logs"
  token=$(openssl rand -hex 24)
  echo "$token,testbed,testbed,system:masters" >"$WORK/tokens"
  openssl genrsa -out "$WORK/serving.key" 2048 2>/dev/null
  openssl genrsa -out "$WORK/signing.key" 2048 2>/dev/null
  openssl req -x509 -key "$WORK/serving.key" -days 30 -subj /CN=testbed -out "$WORK/serving.crt" \
    -addext "subjectAltName=DNS:kubernetes.default.svc,IP:10.78.0.1,IP:127.0.0.1,IP:$GATEWAY"
  kubeconfig_for "https://127.0.0.1:$PORT" "$token" >"$WORK/kubeconfig"
  kubeconfig_for https://127.0.0.1:6443 "$token" >"$WORK/internal"

  socat -lf /dev/null "TCP-LISTEN:$PORT,bind=127.0.0.1,reuseaddr,fork,nodelay,backlog=1024" \
    "UNIX-CONNECT:$WORK/door" </dev/null >/dev/null &
  relay=$!
  # shellcheck disable=SC2064 # The relay's id is wanted as it is now.
  trap "kill $relay; rm -rf --one-file-system \"\$WORK\"" EXIT
  SEALED=yes unshare --mount --net --uts --pid --mount-proc --fork --kill-child bash "$0" "$@"
}

spawn() { "$@" </dev/null >>"$HERE/logs/$1" 2>&1 & }

until_true() {
  local patience=$((SECONDS + 120))
  while ! "$@" </dev/null &>/dev/null; do
    if ((SECONDS > patience)); then
      echo "The cluster did not come up: '$*' still fails after two minutes." >&2
      tail -n 8 "$HERE"/logs/* >&2
      exit 1
    fi
    sleep 0.2
  done
}

isolate() {
  local place setting
  # Opened first, in case either lies under /run itself.
  exec 3<"$WORK" 4<"$CACHE"
  mount -t tmpfs scratch /run
  mkdir "$HERE" "$TOOLS"
  mount --no-canonicalize --bind /proc/self/fd/3 "$HERE"
  mount --no-canonicalize --bind -o ro /proc/self/fd/4 "$TOOLS"
  exec 3<&- 4<&-
  cd "$HERE"
  for place in /tmp /var/lib /var/log; do
    mkdir -p "$HERE/root$place"
    mount --bind "$HERE/root$place" "$place"
  done
  hostname testbed

  # crun cannot work with both cgroup versions in sight.
  umount /sys/fs/cgroup/unified 2>/dev/null || true
  findmnt --raw --noheadings --output TARGET --submounts /sys/fs/cgroup | xargs -rn1 mount -o remount,bind,ro
  for place in /sys/module /proc/sys/kernel /proc/sys/vm; do
    [[ ! -d $place ]] || mount --bind -o ro "$place" "$place"
  done
  # The kubelet will not start unless it can write these, so it is given copies.
  for setting in /proc/sys/kernel/{panic,panic_on_oops,keys/root_max{keys,bytes}} \
    /proc/sys/vm/{panic_on_oom,overcommit_memory}; do
    cat "$setting" >"/run/${setting//\//_}"
    mount --bind "/run/${setting//\//_}" "$setting"
  done
  mount --make-rshared /

  # A bridge without an address of its own borrows a Pod's, and when that Pod goes the others lose their gateway.
  ip -batch - <<END
link set lo up
link add cni0 address 02:00:0a:4d:00:01 up type bridge
address add $GATEWAY/16 dev cni0
route add $SERVICE_RANGE dev cni0
END
}

api_server() {
  spawn kube-apiserver --etcd-servers=http://127.0.0.1:2379 --advertise-address="$GATEWAY" \
    --service-cluster-ip-range="$SERVICE_RANGE" --authorization-mode=RBAC --token-auth-file=tokens \
    --tls-cert-file=serving.crt --tls-private-key-file=serving.key --kubelet-preferred-address-types=InternalIP \
    --service-account-issuer=https://kubernetes.default.svc --enable-admission-plugins="${ADMISSION_PLUGINS:-}" \
    --feature-gates=MutatingAdmissionPolicy=true --runtime-config=admissionregistration.k8s.io/v1beta1=true \
    --service-account-key-file=signing.key --service-account-signing-key-file=signing.key
  api_process=$!
  until_true kubectl get --raw=/readyz
}

import_image() { ctr --namespace=k8s.io images import "$TOOLS/images/$1" </dev/null >/dev/null; }

node() {
  mkdir cni
  printf '%s\n' '#!/bin/sh' 'exec crun --cgroup-manager=disabled "$@"' >crun-without-cgroups
  chmod +x crun-without-cgroups
  printf '{"name": "testbed", "cniVersion": "1.0.0", "plugins": [{"type": "bridge", "bridge": "cni0",
    "isGateway": true, "hairpinMode": true, "ipam": {"type": "host-local", "subnet": "%s", "gateway": "%s",
    "routes": [{"dst": "%s"}]}}]}' "$POD_RANGE" "$GATEWAY" "$SERVICE_RANGE" >cni/testbed.conflist
  cat >containerd.toml <<END
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "localhost/rekindle/shell:testbed"
restrict_oom_score_adj = true
disable_apparmor = true
cni.conf_dir = "$HERE/cni"
cni.bin_dir = "/usr/lib/cni"
containerd.runtimes.runc.runtime_type = "io.containerd.runc.v2"
containerd.runtimes.runc.options.BinaryName = "$HERE/crun-without-cgroups"
END
  cat >kubelet.json <<END
{"kind": "KubeletConfiguration", "apiVersion": "kubelet.config.k8s.io/v1beta1",
 "clusterDomain": "cluster.local", "clusterDNS": ["$GATEWAY"], "resolvConf": "",
 "authorization": {"mode": "AlwaysAllow"},
 "authentication": {"webhook": {"enabled": false}, "anonymous": {"enabled": true}},
 "cgroupsPerQOS": false, "enforceNodeAllocatable": [], "failSwapOn": false, "oomScoreAdj": 0,
 "imageGCHighThresholdPercent": 100, "evictionHard": {"imagefs.available": "0%", "nodefs.available": "0%"},
 "volumePluginDir": "/var/lib/flexvolume"}
END
  printf '.:53 {\n bind %s\n kubernetes cluster.local {\n  kubeconfig %s testbed\n }\n}\n' \
    "$GATEWAY" "$KUBECONFIG" >Corefile

  spawn containerd --config=containerd.toml
  spawn kube-scheduler --kubeconfig=internal --secure-port=0 --leader-elect=false
  # Its built-in provisioner gives each claim a folder.
  spawn kube-controller-manager --kubeconfig=internal --secure-port=0 --leader-elect=false \
    --enable-hostpath-provisioner --flex-volume-plugin-dir=/var/lib/flexvolume \
    --root-ca-file=serving.crt --service-account-private-key-file=signing.key
  until_true ctr version
  import_image "$SANDBOX_IMAGE"
  spawn kubelet --kubeconfig=internal --config=kubelet.json --node-ip="$GATEWAY"
  kubectl create --filename=- >/dev/null <<END
{"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "provisioner": "kubernetes.io/host-path",
 "volumeBindingMode": "WaitForFirstConsumer",
 "metadata": {"name": "folders", "annotations": {"storageclass.kubernetes.io/is-default-class": "true"}}}
END
  until_true kubectl wait node/testbed --for=condition=Ready --timeout=1s
  spawn coredns -conf Corefile
  # Zeros, because the conntrack settings are the host's.
  spawn kube-proxy --kubeconfig=internal --cluster-cidr="$POD_RANGE" --masquerade-all --oom-score-adj=0 \
    --conntrack-max-per-core=0 --conntrack-tcp-timeout-close-wait=0 --conntrack-tcp-timeout-established=0
}

inside() {
  local command argument
  isolate
  export PATH=$TOOLS/$KUBERNETES/bin:$PATH:/usr/sbin:/sbin KUBECONFIG=$HERE/internal HOME=$HERE
  unset TMPDIR {http,https,all}_proxy {HTTP,HTTPS,ALL}_PROXY
  # etcd wants this said before it runs on anything but amd64.
  ETCD_UNSUPPORTED_ARCH=$(dpkg --print-architecture) spawn etcd --data-dir=/run/etcd
  spawn socat UNIX-LISTEN:door,fork,backlog=1024 TCP:127.0.0.1:6443,nodelay
  api_server
  [[ $FORM == api ]] || node
  echo ok
  while read -r command argument; do
    case $command in
      import) import_image "$argument" ;;
      restart-api)
        kill -KILL "$api_process"
        wait "$api_process" 2>/dev/null || true
        sleep "${argument:-0}"
        api_server
        ;;
      *) exit 2 ;;
    esac
    echo ok
  done
}

if [[ -n ${SEALED:-} ]]; then inside; else outside "$@"; fi
