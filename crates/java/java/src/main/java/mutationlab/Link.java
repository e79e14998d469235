package mutationlab;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.Writer;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;

/** The socket on which lab sends jobs and gets their results, each as a row of a table. */
final class Link {
    private final BufferedReader jobs;
    private final Writer results;

    /**
     * Takes the socket from stdin, which the JDK then points at /dev/null, and tells lab that this
     * JVM is ready and where the JDK is.
     */
    Link() throws IOException {
        SocketChannel socket = (SocketChannel) System.inheritedChannel();
        jobs = new BufferedReader(Channels.newReader(socket, StandardCharsets.UTF_8));
        results = Channels.newWriter(socket, StandardCharsets.UTF_8);
        send(System.getProperty("java.home"));
    }

    /** The cells of the next job, or null if there is none. */
    String[] receive() throws IOException {
        String row = jobs.readLine();
        return row == null ? null : row.split("\t", -1);
    }

    void send(Object... cells) throws IOException {
        results.write(Tables.row(cells) + "\n");
        results.flush();
    }
}
