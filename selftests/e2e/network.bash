# shellcheck shell=bash
# A small internet in a network namespace of the guest. See internet.py for what is in it.
load helpers

NET=/srv/net

remote() {
	ip netns exec net "$@"
}

lay_cables() {
	ip netns add net
	ip link add wire type veth peer name wire netns net
	ip address add 10.9.0.1/24 dev wire
	ip address add fd09::1/64 dev wire nodad
	ip link set wire up
	ip route add 169.254.7.7 dev wire
	for address in 10.9.0.2/24 10.9.0.3/24 10.9.0.4/24 169.254.7.7/32; do remote ip address add $address dev wire; done
	remote ip address add fd09::2/64 dev wire nodad
	remote ip link set wire up
	remote ip link set lo up
}

make_certificates() {
	local key=(-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2)
	local hub=DNS:api.test,DNS:elsewhere.test,DNS:github.com,DNS:api.github.com,DNS:gitlab.com,DNS:git.corp.test
	openssl req -x509 "${key[@]}" -subj /CN=authority -keyout ca.key -out ca.pem
	openssl req -x509 "${key[@]}" -subj /CN=site -CA ca.pem -CAkey ca.key -keyout site.key -out site.crt \
		-addext basicConstraints=CA:false -addext subjectAltName=DNS:good.test,DNS:other.test,DNS:listed.test,IP:10.9.0.2,"$hub"
	openssl req -x509 "${key[@]}" -subj /CN=site -keyout forged.pem -out forged.pem -addext subjectAltName=DNS:forged.test
	cat site.key site.crt >site.pem
	install -Dm644 ca.pem /etc/ssl/certs/ca-certificates.crt
}

start_sshd() {
	echo 'sshd:x:100:65534::/run/sshd:/usr/sbin/nologin' >>/etc/passwd
	mkdir -p /run/sshd
	ssh-keygen -q -t ed25519 -N '' -f host_key
	ssh-keygen -q -t ed25519 -N '' -f /srv/login
	chown agent /srv/login
	remote "$BATS_TEST_DIRNAME/../../build/servers/usr/sbin/sshd" -f /dev/null -h "$NET/host_key" \
		-o AuthorizedKeysFile=/srv/login.pub -o StrictModes=no
}

start_internet() {
	mkdir -p $NET
	cd $NET || return
	lay_cables
	make_certificates
	git init -q --bare repository.git
	git -C repository.git update-ref HEAD "$(git -C repository.git -c user.name=a -c user.email=a@a commit-tree -m first "$(git -C repository.git mktree </dev/null)")"
	git -C repository.git update-server-info
	start_sshd
	remote setsid -f /usr/bin/python3 -B "$BATS_TEST_DIRNAME/internet.py"
	remote setsid -f "$TOOLS/peer" serve 9000
	eventually test -e ready.log
	sed -i 's/^hosts:.*/hosts: files dns/' /etc/nsswitch.conf
	cp /etc/hosts hosts
}

# The servers outlive this file, and must not keep its descriptors.
setup_file() {
	[[ -e $NET ]] || start_internet </dev/null >/tmp/internet.log 2>&1 3>&- 4>&- 5>&- 6>&- 7>&- 8>&- 9>&-
}

setup() {
	fresh_home
	echo 'nameserver 10.9.0.2' >/etc/resolv.conf
	cat $NET/hosts >/etc/hosts
	truncate -s 0 $NET/{queries,requests,proxy,hub}.log
}

teardown() {
	end_all_cells
}

# allowing RULE COMMAND...: in a cell that may connect there.
allowing() {
	cell --allow "connect=$1" --allow exec="$TOOLS" "${@:2}"
}

# seen LOG: its distinct lines.
seen() {
	sort -u "$NET/$1.log" | xargs
}
