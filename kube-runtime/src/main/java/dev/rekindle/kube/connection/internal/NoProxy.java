package dev.rekindle.kube.connection.internal;

import io.fabric8.kubernetes.client.utils.IpAddressMatcher;
import io.netty.util.NetUtil;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The entries of NO_PROXY, with the meaning that they have for kubectl. An entry that means nothing is passed over, and
 * no name is looked up in DNS.
 */
record NoProxy(List<String> entries) {
    private static final Pattern WITH_PORT = Pattern.compile("(\\[.+]|[^:]+):(\\d+)");
    private static final Pattern SUBNET = Pattern.compile("(.+)/(\\d{1,3})");

    boolean covers(String host, int port) {
        return entries.stream().anyMatch(entry -> matches(normalised(entry), unbracketed(normalised(host)), port));
    }

    private static boolean matches(String entry, String host, int port) {
        Matcher subnet = SUBNET.matcher(entry);
        if (subnet.matches()) {
            return Integer.parseInt(subnet.group(2)) <= addressBits(subnet.group(1))
                    && addressBits(host) > 0
                    && new IpAddressMatcher(entry).matches(host);
        }
        Matcher withPort = WITH_PORT.matcher(entry);
        if (withPort.matches()) {
            return withPort.group(2).equals(Integer.toString(port)) && names(unbracketed(withPort.group(1)), host);
        }
        return entry.equals("*") || names(entry, host);
    }

    /** A name stands for itself and its subdomains. After "." or "*.", it stands for its subdomains alone. */
    private static boolean names(String entry, String host) {
        if (addressBits(entry) > 0) {
            return addressBits(host) > 0 && new IpAddressMatcher(entry).matches(host);
        }
        String domain = entry.startsWith("*.") ? entry.substring(1) : entry;
        return !domain.isEmpty()
                && (host.equals(domain) || host.endsWith(domain.startsWith(".") ? domain : "." + domain));
    }

    /** The length of an IP address, or -1 if the text is no IP address. */
    private static int addressBits(String text) {
        byte[] address = NetUtil.createByteArrayFromIpAddressString(text);
        return address == null ? -1 : address.length * Byte.SIZE;
    }

    private static String normalised(String text) {
        return text.strip().toLowerCase(Locale.ROOT);
    }

    private static String unbracketed(String host) {
        return host.replaceAll("^\\[|]$", "");
    }
}
