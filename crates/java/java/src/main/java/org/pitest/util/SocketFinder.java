package org.pitest.util;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;

/** Comes before PIT's class of this name on the class path, as that one listens on all interfaces. */
public class SocketFinder {
    /** A socket on a free port of the address to which PIT's minions connect. */
    public ServerSocket getNextAvailableServerSocket() {
        try {
            InetAddress local = InetAddress.getByName("localhost");
            return new ServerSocket(0, 0, local.isLoopbackAddress() ? local : InetAddress.getLoopbackAddress());
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }
}
