import ipaddr from "ipaddr.js";

/** A URL writes an IPv6 address in brackets, and a socket takes it without. */
export const unbracketed = (hostname: string): string => hostname.replace(/^\[|\]$/g, "");

/** The only IPv6 addresses that are routed on the internet. */
const GLOBAL_IPV6 = ipaddr.parseCIDR("2000::/3");
/** On a network with only IPv6, these stand for the IPv4 address in their last four bytes. */
const NAT64 = ipaddr.parseCIDR("64:ff9b::/96");

/** Whether an IP address is on the public internet, as opposed to loopback, private, link-local or reserved. */
export function isPublicAddress(text: string): boolean {
  if (!ipaddr.isValid(text)) return false;
  const address = ipaddr.process(text);
  if (address.kind() === "ipv4") return address.range() === "unicast";
  if (address.match(NAT64)) return isPublicAddress(address.toByteArray().slice(-4).join("."));
  return address.match(GLOBAL_IPV6) && address.range() === "unicast";
}
